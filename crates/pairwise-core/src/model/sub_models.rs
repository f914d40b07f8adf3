//! PICT's meaning of a sub-model: it is generated first, and its rows become the values of one
//! parameter. That keeps the number of its distinct combinations as low as its order allows.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Grouping, Model,
    demands::by_own_order,
    stages::{Role, Stages},
};
use crate::{
    engine::Solution,
    lower::among,
    problem::{Failure, Formula, Level, Problem},
};

impl<V> Model<V> {
    /// Solves `target`, which is the model's problem without negative values.
    pub(super) fn solve_with_sub_models(
        &self,
        target: &Problem,
        order: usize,
        stages: &Stages,
    ) -> Result<Solution, Failure> {
        let width = target.sizes.len();
        let mut outer = Problem { groups: Vec::new(), ..target.clone() };
        let (mut tables, components) = (Vec::new(), target.components());
        for group in self.sub_models() {
            // Columns that no rule links to the group have no say in its rows.
            let own: FxHashSet<usize> = group.columns.iter().map(|&it| components[it]).collect();
            let linked = components.iter().positions(|it| own.contains(it)).collect_vec();
            let inner = target.projected(&linked, &self.inner_demands(group, order));
            let places = linked.iter().positions(|column| group.columns.contains(column));
            let places = places.collect_vec();
            let project = |row: Vec<Level>| places.iter().map(|&place| row[place]).collect_vec();
            let rows = stages.run(&inner, Role::Side)?.rows;
            let table = rows.iter().map(project).unique().collect_vec();
            self.add_compound(&mut outer, target, group, &table);
            tables.push(table);
        }
        let mut units = self.inputs();
        units.retain(|&column| !self.in_sub_model(column));
        units.extend(width..outer.sizes.len());
        let groups =
            by_own_order(
                &units,
                |unit| if unit < width { self.outer_order(unit, order) } else { order },
            );

        // A sub-model's own columns are left out, unless a rule reads them.
        let read = outer.rules.iter().flat_map(Formula::columns);
        let unbundled = (0..outer.sizes.len()).filter(|&column| !self.in_sub_model(column));
        let kept = unbundled.chain(read).sorted().dedup().collect_vec();

        let rows = match stages.run(&outer.projected(&kept, &groups), Role::Main) {
            Err(Failure::Unsatisfiable { .. } | Failure::RequiredRow { .. }) => {
                return stages.run(target, Role::Main);
            }
            solution => solution?.rows,
        };
        let expand = |levels: Vec<Level>| {
            let mut row = vec![0; outer.sizes.len()];
            kept.iter().zip(levels).for_each(|(&column, level)| row[column] = level);
            let mut cells = row[..width].iter().copied().enumerate().collect_vec();
            for ((group, table), &choice) in self.sub_models().zip(&tables).zip(&row[width..]) {
                group
                    .columns
                    .iter()
                    .zip(&table[choice as usize])
                    .for_each(|(&column, &level)| cells[column].1 = level);
            }
            cells.into()
        };
        // Where sub-models overlap, or constraints cross their borders, the chosen combinations can
        // leave possible tuples with no row to be in. Those get rows of their own.
        let required = rows.iter().map(expand).collect();
        stages.run(&Problem { required, weights: Vec::new(), ..target.clone() }, Role::Finish)
    }

    /// Adds a column whose levels are the rows of `table`. Rules tie it to those of the group's
    /// columns that anything else has a say in.
    fn add_compound(
        &self,
        outer: &mut Problem,
        target: &Problem,
        group: &Grouping,
        table: &[Vec<Level>],
    ) {
        let compound = outer.sizes.len();
        outer.sizes.push(table.len());
        let reach = target.rules.iter().map(Formula::columns);
        let crossing =
            reach.filter(|columns| !columns.iter().all(|column| group.columns.contains(column)));
        let crossing: Vec<usize> = crossing.flatten().collect();
        for (place, &column) in group.columns.iter().enumerate() {
            let tied = crossing.contains(&column)
                || self.sub_models().filter(|other| other.columns.contains(&column)).count() > 1
                || target.required.iter().flat_map(|row| row.iter()).any(|cell| cell.0 == column);
            let size = target.sizes[column] as Level;
            for level in (0..size).filter(|_| tied) {
                let elsewhere = among(compound, table.iter().map(|row| row[place] != level));
                outer.rules.push(Formula::Any(vec![
                    elsewhere,
                    among(column, (0..size).map(|l| l == level)),
                ]));
            }
        }
    }
}
