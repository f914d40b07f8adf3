//! File names in directives.

use crate::header::{Directive, Problem};

pub fn relative(directive: &Directive, path: &str) -> Result<String, Problem> {
    if path.starts_with('/') {
        return Err(directive.error(path, "the path must be relative to the test file"));
    }
    Ok(path.to_owned())
}

/// Expands `$p`, `${p}` and `{$p}`, in one pass. `\$` is a dollar, and unknown names stay.
pub fn substitute(text: &str, variables: &[(&str, &str)]) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let form = |(open, close): (&str, &str)| {
            let after_open = rest.strip_prefix(open)?;
            let fits = variables.iter().filter_map(|&(name, value)| {
                Some((value, after_open.strip_prefix(name)?.strip_prefix(close)?))
            });
            fits.min_by_key(|(_, after)| after.len())
        };
        let found = match rest.strip_prefix("\\$") {
            Some(after) => Some(("$", after)),
            None => [("${", "}"), ("{$", "}"), ("$", "")].into_iter().find_map(form),
        };
        let (piece, after) = found.unwrap_or_else(|| rest.split_at(next.len_utf8()));
        expanded.push_str(piece);
        rest = after;
    }
    expanded
}

#[test]
fn each_form_of_variable_is_expanded_once() {
    let variables = [("n", "$np"), ("np", "4")];
    assert_eq!(substitute(r"$np.${n}.{$np}.\$np.$x.$np_a", &variables), "4.$np.4.$np.$x.4_a");
}
