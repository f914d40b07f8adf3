//! The search on a front end of a few lines.

use testkit_model::Source;

use super::{Options, explore};
use crate::scalar::{Cmp, Num, Op};
use crate::subject::{Fork, Thrown};
use crate::suite::{Status, TestKind};
use crate::trace::Fate;
use crate::{Config, Error, Input, Recorder, Run, Settings, Site, Subject, scalar::Prim};

/// Keeps the rows whose number passes each comparison in turn.
struct Filters {
    comparisons: Vec<(Cmp, i32)>,
    forks: Vec<Fork>,
}

fn site(at: usize) -> Site {
    Site { file: 0, start: at as u32, end: at as u32 + 1, tokens: [at as u32; 2] }
}

impl Subject for Filters {
    fn run(&self, input: &Input, settings: Settings) -> Result<Run, Error> {
        let mut recorder = Recorder::new(input, settings, self.forks.len());
        let (mut output, mut crash, end) = (Vec::new(), None, site(9));
        recorder.driver = Some(recorder.trail());
        for row in input.rows() {
            let line = recorder.read_row(row, end);
            let Ok(number) = recorder.op(Op::Parse(Num::Int), &[line], end) else {
                crash = Some(Thrown { class: "NumberFormatException".into(), ..Thrown::default() });
                recorder.end(Fate::Crash, end);
                break;
            };
            let is_kept = self.comparisons.iter().enumerate().all(|(at, &(cmp, bound))| {
                let gap = number.value.real().unwrap() - f64::from(bound);
                let condition = number.compare(cmp, &bound.into());
                let outcome = recorder.decide_comparison(&condition, Some((cmp, gap)), site(at));
                recorder.cover(at, outcome);
                outcome
            });
            recorder.end(if is_kept { Fate::Output } else { Fate::Dropped }, end);
            output.extend(is_kept.then(|| number.value.to_string()));
        }
        Ok(Run { output, crash, opened: vec!["numbers".into()], ..recorder.finish() })
    }

    fn file(&self, _: u32) -> Source<'_> {
        Source { name: "filters", text: "0123456789" }
    }

    fn forks(&self) -> &[Fork] {
        &self.forks
    }

    fn owns(&self, _: &Fork) -> bool {
        true
    }

    fn literals(&self) -> &[Prim] {
        &[]
    }
}

#[test]
fn any_front_end_gets_paths_boundaries_crashes_and_proofs() {
    let comparisons = vec![(Cmp::Gt, 1000), (Cmp::Lt, 2000), (Cmp::Ne, 7)];
    let fork = |at| Fork { site: site(at), is_case: false, within: None, owner: site(9) };
    let job = Filters { forks: (0..comparisons.len()).map(fork).collect(), comparisons };
    let mut found = explore(&job, &Config::default(), &Options::default(), &|_| {}).unwrap();
    let tests = found.finish();
    let statuses = Vec::from_iter(found.branches.iter().map(|branch| branch.status));
    assert_eq!(statuses, [[Status::Covered; 5].as_slice(), &[Status::Infeasible]].concat());
    let rows = Vec::from_iter(tests.iter().map(|test| &*test.inputs[0][0]));
    assert!(["1000", "1001", "1999", "2000", "N/A"].iter().all(|it| rows.contains(it)), "{rows:?}");
    assert_eq!(tests.iter().filter(|test| test.kind == TestKind::Path).count(), 3);
}
