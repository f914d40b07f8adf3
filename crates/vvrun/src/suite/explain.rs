//! Which combinations of parameter values explain the failures of a sweep.
//!
//! This is fault localisation from combinatorial testing, which `pairwise-core` does: a suspect is a
//! combination that is in some failure and in no pass. Here instances become rows of its model, and
//! the rows that it asks for next become probes, the extra instances of `--isolate`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use pairwise_core::Options;

use super::cover::Space;
use super::sweep::Choice;
use super::{Family, Test};
use crate::Status;
use crate::settings::Settings;

const CAUSES_SHOWN: usize = 5;
const SUSPECTS_SHOWN: usize = 6;
const MOST_RIVALS: usize = SUSPECTS_SHOWN + 1;

pub struct Explanation {
    pub lines: Vec<String>,
    /// Instances that the sweep lacks, and that would tell more.
    next: Vec<Choice>,
    family: Arc<Family>,
}

impl Explanation {
    /// Explains a family of which some instances pass and some fail. `tests` has its tests and
    /// its probes.
    pub fn new(family: &Arc<Family>, tests: &[(&Test, Status)]) -> Option<Self> {
        let (sweep, groups) = (&family.sweep, family.sweep.unstaged());
        if groups.iter().filter(|&&at| sweep.groups[at].rows.len() > 1).count() < 2 {
            return None;
        }
        // Whether all the stages passed, or one failed, or neither.
        let mut verdicts: BTreeMap<Choice, Option<bool>> = BTreeMap::new();
        for (test, status) in tests {
            let Some(instance) = test.instance else { continue };
            let verdict = verdicts.entry(test.family.sweep.choice(instance)).or_insert(Some(true));
            *verdict = match status {
                _ if status.is_failure() || *verdict == Some(false) => Some(false),
                Status::Pass => *verdict,
                _ => None,
            };
        }
        if [true, false].iter().any(|&wanted| verdicts.values().all(|&it| it != Some(wanted))) {
            return None;
        }
        let space = Space::new(sweep, groups, 1).ok()?;
        let results =
            verdicts.iter().filter_map(|(it, passed)| Some((space.levels(it), (*passed)?)));
        let diagnosis = space.model.locate(results, &Options::default()).ok()?;
        let is_certain = diagnosis.next.is_empty();
        let mut causes: BTreeMap<usize, Vec<Vec<String>>> = BTreeMap::new();
        for suspect in &diagnosis.suspects {
            let Some(cause) = suspect.cause else { continue };
            let mut parts: Vec<String> =
                suspect.values.iter().flat_map(|it| space.spell(it.0, it.1)).collect();
            let mut seen = HashSet::new();
            parts.retain(|it| seen.insert(it.clone()));
            // A group's row and the member that a constraint names can be suspects side by side.
            let within = |a: &[String], b: &[String]| a.iter().all(|it| b.contains(it));
            let rivals = causes.entry(cause).or_default();
            if rivals.len() < MOST_RIVALS && !rivals.iter().any(|it| within(it, &parts)) {
                rivals.retain(|it| !within(&parts, it));
                rivals.push(parts);
            }
        }
        let name = [family.file.parent(), &family.name].concat();
        let line = |suspects: Vec<String>| match &suspects[..] {
            [only] if is_certain => format!("{name} fails whenever {only}"),
            [only] => format!("{name} fails whenever {only}, in the instances that ran"),
            _ => {
                let shown = suspects.iter().take(SUSPECTS_SHOWN).map(|it| format!("\n    {it}"));
                let more = (suspects.len() > SUSPECTS_SHOWN).then(|| "\n    or others".to_owned());
                format!("{name} fails with one of:{}", shown.chain(more).collect::<String>())
            }
        };
        let joined = |rivals: &Vec<Vec<String>>| rivals.iter().map(|it| it.join(" and ")).collect();
        let mut lines: Vec<String> =
            causes.values().take(CAUSES_SHOWN).map(joined).map(line).collect();
        let more = causes.len().saturating_sub(CAUSES_SHOWN);
        if more > 0 {
            lines.push(format!("{name} fails in {more} more ways"));
        }
        let next = diagnosis.next.iter().map(|row| space.choice(row));
        let next = next.filter(|it| !verdicts.contains_key(it)).collect();
        Some(Self { lines, next, family: family.clone() })
    }

    pub fn has_probes(&self) -> bool {
        !self.next.is_empty()
    }

    /// The instances to run next, as a family of their own.
    pub fn probes(&self, settings: &Settings) -> Vec<Test> {
        let probe_of = Some(self.family.clone());
        let family = Arc::new(Family { probe_of, ..self.family.with_instances(self.next.clone()) });
        Test::all(&family, settings).collect()
    }
}
