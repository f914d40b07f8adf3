//! Turns the rows that first took a path into a test: natural, small and quick to show a fault.

use super::pursue::{guards, key_of, pad};
use super::{Context, Path, Specimen};
use crate::Error;
use crate::Settings;
use crate::Site;
use crate::input::Input;
use crate::natural::Random;
use crate::scalar::Term;
use crate::trace::{Event, Fate, Pairing, Reach};

impl Context<'_> {
    /// Whether the output would change if the decision at `site` went the other way.
    pub(super) fn shows(&self, specimen: &Specimen, site: Site) -> bool {
        let settings = Settings {
            inverted: Some(site),
            fuel: specimen.run.fuel_spent * 4 + 1000,
            ..self.settings()
        };
        let run = self.job.run(&specimen.input, settings);
        !run.is_ok_and(|run| {
            run.crash.is_none()
                && run.output == specimen.run.output
                && run.saved == specimen.run.saved
        })
    }

    fn replay(&self, path: &Path, input: Input) -> Result<Option<Path>, Error> {
        let taken = self.trace(input)?.taking(path.id);
        Ok(taken.filter(|taken| !taken.last().lonely || path.last().lonely))
    }

    /// The path without rows that it can do without. Each input keeps one.
    fn trim(&self, path: &Path) -> Result<Path, Error> {
        let (mut best, own) =
            (path.clone(), path.specimen.run.trace.rows(path.end.step, Reach::Members));
        let spare = path
            .specimen
            .input
            .rows()
            .into_iter()
            .rev()
            .filter(|row| !own.contains(row) || path.end.fate >= Fate::Crash || own.len() < 12);
        for row in spare.take(24) {
            let mut input = best.specimen.input.clone();
            if input.table(row.table).len() > 1 {
                input.tables[row.table].remove(row.index);
                best = self.replay(path, input)?.unwrap_or(best);
            }
        }
        Ok(best)
    }

    /// `hosts` are the paths that reach the output.
    pub(super) fn polish(
        &self,
        path: &Path,
        hosts: &[&Path],
        random: &mut Random,
    ) -> Result<Path, Error> {
        let path = self.trim(path)?;
        let (specimen, trace) = (&*path.specimen, &path.specimen.run.trace);
        if specimen.input.size() > 24 || specimen.input.size() == 0 || self.is_late() {
            return Ok(path);
        }
        let (hard, context) = (
            trace.conditions(path.end.step, Reach::Path),
            trace.conditions(path.end.step, Reach::Context),
        );
        let decisions = path.steps(Reach::Path).filter(|(_, step)| {
            matches!(step.event, Event::Decision { .. }) && step.condition.is_some()
        });
        let mut sites: Vec<_> = decisions.map(|(_, step)| step.site).rev().take(8).collect();
        let mut plans = Vec::new();
        if path.end.fate == Fate::Dropped {
            // Everything else about the rows lets them through, so a wrong condition shows.
            sites.truncate(usize::from(matches!(path.last().event, Event::Decision { .. })));
            let shared = |host: &Path| {
                host.last().marks.iter().filter(|&mark| path.last().marks.contains(mark)).count()
            };
            let mut hosts = hosts.to_vec();
            hosts.sort_by_key(|host| {
                (
                    host.specimen.input.size() > specimen.input.size(),
                    std::cmp::Reverse(shared(host)),
                    host.specimen.input.size(),
                )
            });
            for host in hosts.into_iter().take(3) {
                let mut input = specimen.input.clone();
                pad(
                    &mut input,
                    &host.specimen.input,
                    host.specimen.run.trace.rows(host.end.step, Reach::Context),
                );
                plans.push((input, [context.clone(), onward(&path, host)].concat()));
            }
        }
        plans.push((specimen.input.clone(), context.into_iter().chain(guards(specimen)).collect()));
        let (mut best, meter): (Option<(usize, Path)>, _) = (None, crate::effort::Meter::start());
        for (attempt, (input, soft)) in plans
            .iter()
            .flat_map(|plan| [plan; 3])
            .enumerate()
            .take_while(|_| meter.read() < 400_000)
        {
            let Ok(input) = self.solver(input, random).redraw().solve(&hard, soft) else {
                continue;
            };
            let Some(candidate) = self.replay(&path, input)? else { continue };
            let shown = sites
                .iter()
                .filter(|&&site| {
                    path.end.fate >= Fate::Crash || self.shows(&candidate.specimen, site)
                })
                .count();
            if shown == sites.len() {
                return Ok(candidate);
            }
            if best.as_ref().is_none_or(|best| shown > best.0) {
                best = Some((shown, candidate));
            }
            if attempt >= 5 {
                break;
            }
        }
        Ok(best.map_or(path, |best| best.1))
    }
}

/// The conditions under which the rows of a dropped path would have gone on as `host` does.
fn onward(dropped: &Path, host: &Path) -> Vec<Term> {
    let trace = &host.specimen.run.trace;
    let mut conditions = trace.conditions(host.end.step, Reach::Context);
    let is_same_join = |(_, step): &(usize, &crate::trace::Step)| {
        step.place == dropped.last().place && matches!(step.event, Event::Join(Pairing::Matched))
    };
    if let Some((_, join)) = host.steps(Reach::Members).find(is_same_join) {
        conditions.retain(|it| Some(it.id()) != join.condition.as_ref().map(Term::id));
        // A join passes on its left key, but an outer join would pass on this row's.
        if let Event::Join(Pairing::RightOnly) = dropped.last().event {
            let [left, right] = join.parents.map(|parent| key_of(&host.specimen, parent));
            let swap = |term: &Term| {
                left.iter().zip(right).find(|it| it.0.id() == term.id()).map(|it| it.1.clone())
            };
            let before: Vec<_> =
                trace.conditions(join.parents[0], Reach::Context).iter().map(Term::id).collect();
            conditions
                .iter_mut()
                .filter(|it| !before.contains(&it.id()))
                .for_each(|it| *it = it.replace(&swap));
        }
    }
    conditions
}
