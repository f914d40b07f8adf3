//! The IDs and directory names of instances.

use super::family::Family;
use super::sweep::{Choice, Group, assignment};
use crate::settings::Settings;

/// The rows that an ID of this family seems to name.
pub fn choice(family: &Family, id: &str) -> Option<Choice> {
    let id = id.split(" stage=").next()?;
    let parts =
        format!(".{}.", id.rsplit('/').next()?.strip_prefix(&family.name)?.strip_prefix('.')?);
    let row_of = |group: &Group| {
        let spelt = |row: usize| {
            group.columns.iter().zip(&group.rows[row].values).map(|it| assignment(&it.0.name, it.1))
        };
        let rows = (0..group.rows.len())
            .filter(|&row| spelt(row).all(|it| parts.contains(&format!(".{it}."))));
        // `h=1.5` also holds `h=1` and a dot.
        let longest = rows.max_by_key(|&row| spelt(row).map(|it| it.len()).sum::<usize>());
        if group.is_staged { Some(0) } else { longest }
    };
    family.sweep.groups.iter().map(row_of).collect()
}

/// The ID of an instance, or of the analyze test, and its directory if that differs.
pub fn names(
    family: &Family,
    instance: Option<usize>,
    settings: &Settings,
) -> (String, Option<String>) {
    let mut parts = Vec::new();
    let mut stage = String::new();
    for (group, row) in instance.into_iter().flat_map(|it| family.sweep.rows(it)) {
        let cells = group.columns.iter().zip(&group.rows[row].values);
        if group.is_staged {
            let mut values: Vec<_> =
                cells.skip(1).map(|(it, value)| assignment(&it.name, value)).collect();
            values.sort();
            stage = format!(" stage={}({})", row + 1, values.join(","));
            parts.extend(group.columns[1..].iter().map(|it| (it.name.clone(), true)));
        } else {
            parts.extend(cells.map(|(it, value)| (assignment(&it.name, value), it.varies)));
        }
    }
    parts.sort_unstable();
    let last_component = |is_minimal: bool| {
        let kept: Vec<&str> =
            parts.iter().filter(|it| it.1 || !is_minimal).map(|it| &*it.0).collect();
        if parts.is_empty() {
            family.name.clone()
        } else {
            [&family.name, ".", &kept.join(".")].concat()
        }
    };
    let (parent, full) = (family.file.parent(), last_component(false));
    let id = [parent, &full, &stage].concat();
    let mut last = if settings.minimal_xdirs { last_component(true) } else { full };
    if settings.short_xdirs > 0 && last.chars().count() > settings.short_xdirs {
        let digest = sha1_smol::Sha1::from(&last).digest().to_string();
        last = format!("{}.{}", family.name.chars().take(20).collect::<String>(), &digest[..10]);
    }
    let directory = (id[parent.len()..] != last).then(|| [parent, &last].concat());
    (id, directory)
}
