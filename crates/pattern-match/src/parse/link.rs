//! Works out, once the whole pattern is read, what depends on later lines.

use crate::{
    index::Index,
    member_index::MemberIndex,
    program::{Group, Op, OptionalRun, Program},
};

/// From this many optional lines in a row, an index beats trying each.
const LEAST_STRETCH: usize = 12;

pub fn link(program: &mut Program) {
    if program.slots.iter().any(|slot| slot.needed_until.is_some()) {
        for line in 0..program.lines.len() {
            program.lines[line].feeds = needed_until(program, line as u32).is_some();
        }
    }
    link_skips(program);
    link_blocks(program);
    program.optional_runs = optional_runs(program);
}

/// The last instruction that reads what a line captures.
fn needed_until(program: &Program, line: u32) -> Option<u32> {
    program.items(line).iter().filter_map(|item| program.store(item)?.needed_until).max()
}

fn link_skips(program: &mut Program) {
    // For each instruction that captures for others: where it is surely past, and its last reader.
    let mut feeders = Vec::new();
    for pc in 0..program.code.len() as u32 {
        let until = match program.op(pc) {
            Op::Line(line) | Op::Optional(line) | Op::Star(line) if program.line(line).feeds => {
                needed_until(program, line)
            }
            Op::Unordered => {
                let groups = program.block_at(pc).unordered.iter().flat_map(|block| &block.groups);
                groups.filter_map(|group| needed_until(program, group.line())).max()
            }
            Op::Skip { .. } if program.code[pc as usize].block == 0 => {
                while feeders.pop_if(|&mut (_, until)| until < pc).is_some() {}
                let cuts_from = feeders.last().map_or(0, |&(past, _)| past);
                program.code[pc as usize].op = Op::Skip { cuts_from };
                None
            }
            _ => None,
        };
        let past = || program.blocks_around(pc).map(|block| block.exit).fold(pc + 1, u32::max);
        feeders.extend(until.map(|until| (past(), until)));
    }
}

fn link_blocks(program: &mut Program) {
    for id in 0..program.blocks.len() {
        let parent = program.blocks.get(program.blocks[id].parent as usize);
        let is_guarded = parent.is_some_and(|parent| parent.is_guarded);
        let block = &mut program.blocks[id];
        block.is_guarded = is_guarded || !block.never.is_empty();
        let Some(mut unordered) = block.unordered.take() else { continue };
        let lines: Vec<_> = unordered.groups.iter().map(Group::line).collect();
        unordered.member_index = MemberIndex::new(program, &lines);
        for (position, group) in (0..).zip(&unordered.groups) {
            match program.line(group.line()).feeds {
                true => unordered.feeding.push(position),
                false => unordered.required += group.min,
            }
        }
        unordered.is_independent =
            unordered.feeding.is_empty() && lines.iter().all(|&line| !program.line(line).reads);
        program.blocks[id].unordered = Some(unordered);
    }
}

fn optional_runs(program: &Program) -> Vec<OptionalRun> {
    let (mut optional_runs, mut lines) = (Vec::new(), Vec::new());
    for (pc, instruction) in (0..).zip(&program.code) {
        if let Op::Optional(line) | Op::Star(line) = instruction.op {
            lines.push(line);
            continue;
        }
        if lines.len() >= LEAST_STRETCH {
            let code = pc - lines.len() as u32..pc;
            optional_runs.push(OptionalRun { code, index: Index::new(program, &lines) });
        }
        lines.clear();
    }
    optional_runs
}
