//! Takes a reading through an unordered block.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{
    Engine,
    pairing::{Pairing, Placed, Row},
    thread::Thread,
};
use crate::{
    error::Fault,
    live::Live,
    program::{Block, NONE, Unordered},
};

impl Engine<'_> {
    pub(super) fn take_unordered(
        &mut self,
        mut thread: Thread,
        block: &Unordered,
        text: &[u8],
    ) -> Result<(), Fault> {
        let (line, last) = ((self.number, text), thread.marks.len() - 1);
        for (mark, &group) in (last - block.feeding.len()..).zip(&block.feeding) {
            let (group, count) = (&block.groups[group as usize], thread.marks[mark]);
            if count < group.max && self.matcher.fits(group.line(), text) {
                let mut thread = thread.clone();
                thread.marks[mark] += u32::from(group.max != NONE || count < group.min);
                self.branch(thread, group.line(), text)?;
            }
        }
        let (mut rows, mut followers) = (SmallVec::<[_; 1]>::new(), None);
        if block.is_independent {
            let recent = self.recent.entry(thread.state.pc).or_default();
            if recent.back().is_none_or(|row| row.number != self.number) {
                recent.push_back(Row::new(
                    &mut self.matcher,
                    block,
                    line,
                    &Live::default(),
                    false,
                )?);
                if recent.len() > block.required as usize + 1 {
                    recent.pop_front();
                }
            }
            if recent.back().is_some_and(|row| row.groups.is_empty()) {
                return Ok(());
            }
            // Pairing waits until the block could end, as most starts are dropped before then.
            let waited = if thread.pairing.is_none() { thread.marks[last] + 1 } else { 1 };
            if thread.pairing.is_none() && waited < block.required {
                thread.marks[last] = waited;
                self.wait(thread);
                return Ok(());
            }
            // The first of the starts pairs, and the others go on waiting.
            if let Some(later_starts) = std::mem::take(&mut thread.later_starts).checked_sub(1) {
                followers = Some(Thread { later_starts, ..thread.clone() });
            }
            thread.marks[last] = NONE;
            rows.extend(recent.range(recent.len() - waited as usize..).cloned());
        } else {
            rows.push(Row::new(&mut self.matcher, block, line, &thread.state.live, false)?);
        }
        self.pair(thread, block, &rows);
        self.threads.extend(followers);
        Ok(())
    }

    /// After a `%...` the block starts anew at each line. One thread stands for a run of such starts.
    fn wait(&mut self, thread: Thread) {
        match self.threads.last_mut() {
            Some(earlier) if earlier.is_one_line_ahead_of(&thread) => {
                earlier.later_starts += thread.later_starts + 1;
            }
            _ => self.threads.push(thread),
        }
    }

    fn pair(&mut self, mut thread: Thread, block: &Unordered, rows: &[Rc<Row>]) {
        let mut pairing = thread.pairing.take().unwrap_or_else(|| Rc::new(Pairing::new(block)));
        for row in rows {
            match Rc::make_mut(&mut pairing).add(block, row) {
                Placed::No => return,
                Placed::Held => {}
                Placed::Spilled(group, row) => self.capture(&mut thread, block, group, &row),
            }
        }
        thread.pairing = Some(pairing);
        self.threads.push(thread);
    }

    fn capture(&mut self, thread: &mut Thread, block: &Unordered, group: u32, row: &Row) {
        let Some(line) = block.groups.get(group as usize).map(|group| group.line()) else { return };
        // A vector that its checks read may have grown since, and then the shape decides.
        if self.keeps_captures && self.program.line(line).captures {
            if !self.matcher.matches(line, &row.text, &thread.state.live).unwrap_or(false) {
                self.matcher.take_unchecked(line, &row.text);
            }
            thread.log.record(row.number, &self.matcher.taken);
        }
    }

    pub(super) fn leave_unordered(
        &mut self,
        thread: &Thread,
        block: &Block,
        members: &Unordered,
    ) -> Result<(), Fault> {
        let first_mark = thread.marks.len() - 1 - members.feeding.len();
        let mut feeding = members.feeding.iter().zip(&thread.marks[first_mark..]);
        if thread.pairing.as_ref().map_or(0, |pairing| pairing.filled) < members.required
            || feeding.any(|(&group, &count)| count < members.groups[group as usize].min)
        {
            return Ok(());
        }
        let mut thread = thread.clone();
        thread.marks.truncate(first_mark);
        for (group, rows) in thread.pairing.take().iter().flat_map(|p| (0..).zip(&p.held)) {
            rows.iter().for_each(|row| self.capture(&mut thread, members, group, row));
        }
        if self.is_clear(&mut thread, block)? {
            self.go(thread, block.exit);
        }
        Ok(())
    }
}
