use std::collections::BTreeSet;

use testkit_model::Seed;

use super::*;

fn constructor() -> Constructor<'static> {
    Constructor { random: Random::new(Seed(0), 0), work: 300_000, stop: &|| false }
}

/// Counts the tuples of each set of columns, with none of the engine's code.
fn covers(array: &Array, shape: Shape, chosen: &mut Vec<usize>) -> bool {
    if chosen.len() == shape.strength {
        let number = |row: &[Level]| {
            let digit =
                |&column: &usize| Some(row[column] as usize).filter(|&level| level < shape.levels);
            chosen.iter().try_fold(0, |number, column| Some(number * shape.levels + digit(column)?))
        };
        let mut seen = vec![false; shape.set_tuples()];
        array.rows().filter_map(number).for_each(|tuple| seen[tuple] = true);
        return !seen.contains(&false);
    }
    (chosen.last().map_or(0, |last| last + 1)..array.columns).all(|column| {
        chosen.push(column);
        let covered = covers(array, shape, chosen);
        chosen.pop();
        covered
    })
}

#[test]
fn every_construction_covers_its_columns() {
    // A strength, the most levels to try from 2 up, and the numbers of columns.
    let ranges = [
        (2, 17, &[2, 3, 5, 9, 14, 30, 81][..]),
        (3, 9, &[4, 6, 10, 13, 22]),
        (4, 5, &[6, 9, 12]),
        (5, 3, &[7, 9]),
    ];
    for (strength, most_levels, widths) in ranges {
        for (levels, &columns) in (2..=most_levels).flat_map(|v| widths.iter().map(move |k| (v, k)))
        {
            let shape = Shape { strength, levels, columns };
            let arrays = constructor().arrays(shape, 8 * shape.set_tuples());
            assert!(arrays.iter().any(|array| array.columns == columns), "{shape:?}");
            assert!(arrays.iter().all(|array| covers(array, shape, &mut Vec::new())), "{shape:?}");
        }
    }
}

#[test]
fn every_starter_gives_an_array_of_its_stated_size() {
    let mut kinds = BTreeSet::new();
    for starter in starters::TABLE.iter() {
        let shape = starter.symmetry.shape;
        let arrays = constructor().developed(shape);
        let array = arrays.iter().find(|array| array.columns == shape.columns).unwrap();
        assert!(array.len() <= starter.rows && covers(array, shape, &mut Vec::new()), "{shape:?}");
        kinds.insert((shape.strength, shape.levels));
    }
    assert!((3..=12).all(|levels| kinds.contains(&(2, levels))));
}

#[test]
fn known_sizes_are_reached() {
    let known = [
        (2, 2, 126, 10),
        (2, 7, 63, 91),
        (3, 8, 10, 512),
        (3, 5, 31, 249),
        (4, 2, 67, 67),
        (4, 7, 25, 7201),
    ];
    for (strength, levels, columns, rows) in known {
        let array = constructor().smallest(Shape { strength, levels, columns }, 2 * rows);
        assert_eq!(array.map(|array| array.len()), Some(rows), "{levels}^{columns} at {strength}");
    }
}

#[test]
fn two_more_binary_columns_than_the_strength_take_a_third_of_the_product() {
    for (strength, rows) in (2..).zip([5, 10, 21, 42, 85, 170, 341, 682, 1365]) {
        let shape = Shape { strength, levels: 2, columns: strength + 2 };
        let array = constructor().smallest(shape, rows).unwrap();
        assert!(array.len() == rows && covers(&array, shape, &mut Vec::new()), "{shape:?}");
        assert!(thirds::johnson_entringer(strength, rows - 1).is_none());
    }
}

#[test]
fn more_levels_than_a_field_has_still_give_an_orthogonal_array() {
    // A prime, a power that is split, a mixed order, and one that has to borrow a larger order.
    for (levels, columns, order) in [(257, 4, 257), (512, 5, 512), (260, 5, 260), (258, 5, 259)] {
        let shape = Shape { strength: 2, levels, columns };
        let array = constructor().smallest(shape, 2 * shape.set_tuples()).unwrap();
        assert_eq!(array.len(), order * order - usize::from(order > levels));
        assert!(covers(&array, shape, &mut Vec::new()), "{shape:?}");
    }
}
