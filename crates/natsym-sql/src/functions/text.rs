//! Functions of text. Those that depend on a locale are computed here for ASCII alone.

use natsym_core::natural::{Random, Values, words};
use natsym_core::scalar::regex;
use rand::RngExt;

use super::{Change, Function, PARTIAL, PLAIN, Reads, Site, TIDYING};
use crate::Value;
use crate::plan::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        classes: "Upper",
        value: |it| ascii(it, str::to_uppercase),
        invert: |_, wanted, _| Some((0, wanted.text()?.to_lowercase().into())),
        ..TIDYING
    },
    Function {
        classes: "Lower",
        value: |it| ascii(it, str::to_lowercase),
        invert: |_, wanted, _| Some((0, wanted.text()?.to_uppercase().into())),
        ..TIDYING
    },
    Function {
        classes: "StringTrim",
        value: |it| (it.args.len() == 1).then(|| Some(it.text(0)?.trim_matches(' ').into()))?,
        ..TIDYING
    },
    Function {
        classes: "StringTrimLeft StringTrimRight InitCap RegExpReplace StringTranslate",
        ..TIDYING
    },
    Function {
        classes: "StringReplace",
        reads: Reads::Edited,
        value: replace,
        invert: invert_replace,
        ..TIDYING
    },
    Function {
        classes: "StringLPad StringRPad",
        reads: Reads::Edited,
        value: |it| padded(it, it.text(0)?).map(Value::from),
        invert: invert_pad,
        ..TIDYING
    },
    Function {
        classes: "Length",
        value: |it| Some(Value::Int(it.text(0)?.chars().count() as i64)),
        invert: |it, wanted, _| {
            Some((
                0,
                resized(
                    it.text(0)?,
                    usize::try_from(wanted.int()?).ok().filter(|&it| it <= LONGEST)?,
                )
                .into(),
            ))
        },
        ..PLAIN
    },
    Function { classes: "Substring", value: substring, invert: invert_substring, ..PLAIN },
    Function {
        classes: "Concat",
        value: |it| it.args.iter().map(Value::text).collect::<Option<String>>().map(Value::from),
        invert: invert_concat,
        ..PLAIN
    },
    Function {
        classes: "Like StartsWith EndsWith Contains",
        value: |it| Some(Value::Bool(is_like(it.text(0)?, &pattern(it)?))),
        invert: like_sample,
        ..PLAIN
    },
    Function {
        classes: "RLike",
        reads: Reads::Regex,
        invert: |it, wanted, random| {
            wanted.truth()?.then(|| regex_sample(it, random))?.map(|it| (0, it.into()))
        },
        ..PLAIN
    },
    Function { classes: "RegExpExtract", reads: Reads::Regex, invert: invert_extract, ..PLAIN },
    Function {
        classes: "StringInstr",
        invert: |it, wanted, _| {
            Some((
                0,
                (resized(
                    it.text(0)?,
                    usize::try_from(wanted.int()? - 1).ok().filter(|&it| it <= LONGEST)?,
                ) + it.text(1)?)
                .into(),
            ))
        },
        ..PLAIN
    },
    Function {
        classes: "StringSplit",
        reads: Reads::Separator,
        invert: |it, wanted, _| {
            let pieces: Vec<_> = wanted.list()?.iter().map(Value::text).collect::<Option<_>>()?;
            Some((0, pieces.join(&natsym_core::natural::separator(it.text(1)?)).into()))
        },
        ..PLAIN
    },
    Function {
        classes: "JsonToStructs",
        keeps_value: true,
        reads: Reads::Json,
        invert: |it, wanted, _| Some((0, wanted.json(it.call.ty(), true).into())),
        ..PARTIAL
    },
    Function { classes: "GetJsonObject", invert: with_member, ..PARTIAL },
];

/// The longest text that is built here, so that a huge constant in a job takes no huge memory.
const LONGEST: usize = 2000;

/// How often an inverse proposes text that the function changes, such as `42` for `00042`. Only
/// that tests the function, but a column's length or another condition may rule it out.
const CHANCE_OF_EDIT: f64 = 0.9;

fn ascii(site: &Site<'_>, change: fn(&str) -> String) -> Option<Value> {
    site.text(0).filter(|it| it.is_ascii()).map(|it| change(it).into())
}

/// Cut short, or repeated.
fn resized(text: &str, length: usize) -> String {
    if text.is_empty() { "x" } else { text }.chars().cycle().take(length).collect()
}

/// How many characters a substring skips and takes, unless it counts from the end.
fn skipped_and_taken(site: &Site<'_>) -> Option<(usize, usize)> {
    Some((usize::try_from(site.int(1)?).ok()?.saturating_sub(1), site.int(2)?.try_into().ok()?))
}

fn substring(site: &Site<'_>) -> Option<Value> {
    let (skipped, taken) = skipped_and_taken(site)?;
    Some(site.text(0)?.chars().skip(skipped).take(taken).collect::<String>().into())
}

fn invert_substring(site: &Site<'_>, wanted: &Value, _: &mut Random) -> Change {
    let (text, wanted) = (site.text(0)?, wanted.text()?);
    let Some((skipped, taken)) = skipped_and_taken(site).filter(|it| it.0 <= LONGEST) else {
        return Some((0, format!("{text}{wanted}").into()));
    };
    let rest = text.chars().skip(skipped + taken).filter(|_| wanted.chars().count() >= taken);
    Some((0, (resized(text, skipped) + wanted + &rest.collect::<String>()).into()))
}

fn invert_concat(site: &Site<'_>, wanted: &Value, random: &mut Random) -> Change {
    let at = random.random_range(0..site.args.len());
    let joined = |args: &[Value]| args.iter().map(Value::text).collect::<Option<String>>();
    let rest = wanted.text()?.get(joined(&site.args[..at])?.len()..)?;
    Some((at, rest.get(..rest.len().checked_sub(joined(&site.args[at + 1..])?.len())?)?.into()))
}

fn replace(site: &Site<'_>) -> Option<Value> {
    let (text, old, new) = (site.text(0)?, site.text(1)?, site.text(2)?);
    // Rust would find an empty text between all characters, and Spark finds it nowhere.
    Some(if old.is_empty() { text.into() } else { text.replace(old, new).into() })
}

/// Puts back what the call replaces. What it removes goes in the middle, as in `555-1234`.
fn invert_replace(site: &Site<'_>, wanted: &Value, random: &mut Random) -> Change {
    let (wanted, old, new) = (wanted.text()?, site.text(1)?, site.text(2)?);
    let text = if !random.random_bool(CHANCE_OF_EDIT) {
        wanted.to_owned()
    } else if new.is_empty() {
        let (front, back) = wanted.split_at(wanted.floor_char_boundary(wanted.len() / 2));
        format!("{front}{old}{back}")
    } else {
        wanted.replace(new, old)
    };
    Some((0, text.into()))
}

fn pad_width(site: &Site<'_>) -> Option<usize> {
    usize::try_from(site.int(1)?).ok().filter(|&it| it <= LONGEST)
}

/// What this call of `lpad` or `rpad` makes of a text. Both cut a longer one at its end.
fn padded(site: &Site<'_>, text: &str) -> Option<String> {
    let width = pad_width(site)?;
    let kept = String::from_iter(text.chars().take(width));
    let padding =
        String::from_iter(site.text(2)?.chars().cycle().take(width - kept.chars().count()));
    Some(if site.call.class() == "StringLPad" { padding + &kept } else { kept + &padding })
}

/// The shortest text, but for the empty one, that pads to the wanted one.
fn invert_pad(site: &Site<'_>, wanted: &Value, random: &mut Random) -> Change {
    let wanted = Vec::from_iter(wanted.text()?.chars());
    // A sample for `LIKE` may be too long, and either of its ends may be the one that counts.
    let width = pad_width(site)?.min(wanted.len());
    let start = if random.random() { 0 } else { wanted.len() - width };
    let wanted = &wanted[start..start + width];
    let (whole, is_left) = (String::from_iter(wanted), site.call.class() == "StringLPad");
    let part = |length: usize| {
        String::from_iter(if is_left { &wanted[width - length..] } else { &wanted[..length] })
    };
    let shortest = (1..width).map(part).find(|it| padded(site, it).as_ref() == Some(&whole));
    Some((0, shortest.filter(|_| random.random_bool(CHANCE_OF_EDIT)).unwrap_or(whole).into()))
}

/// The call's pattern as `LIKE` has it, unless it would need an escape.
fn pattern(site: &Site<'_>) -> Option<String> {
    let (text, class) = (site.text(1)?, site.call.class());
    let wildcard = |is_open: bool| if is_open { "%" } else { "" };
    match class {
        "Like" => (!text.contains('\\')).then(|| text.to_owned()),
        _ if text.contains(['%', '_']) => None,
        _ => Some(format!(
            "{}{text}{}",
            wildcard(class != "StartsWith"),
            wildcard(class != "EndsWith")
        )),
    }
}

/// The text of a pattern that is anchored at one end alone. Other text may hold it and not match.
pub fn pattern_core(call: &Expr) -> Option<&str> {
    let text = call.args.get(1)?.literal()?.text()?;
    let core = match call.class() {
        "Like" => text.strip_prefix('%').or(text.strip_suffix('%'))?,
        "StartsWith" | "EndsWith" => text,
        _ => return None,
    };
    (!core.is_empty() && !core.contains(['%', '_', '\\'])).then_some(core)
}

/// After a mismatch only the last `%` needs to take more, so this takes no exponential time.
fn is_like(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    let mut resume = None;
    loop {
        match (pattern.next(), text.clone().next()) {
            (Some('%'), _) => resume = Some((pattern.clone(), text.clone())),
            (None, None) => return true,
            (Some(wanted), Some(next)) if wanted == next || wanted == '_' => _ = text.next(),
            _ => match resume
                .as_mut()
                .and_then(|(rest, from)| from.next().map(|_| (rest.clone(), from.clone())))
            {
                Some(again) => (pattern, text) = again,
                None => return false,
            },
        }
    }
}

/// Each `%` stands for a word, so that a pattern without it would not match.
fn like_sample(site: &Site<'_>, wanted: &Value, random: &mut Random) -> Change {
    wanted.truth().filter(|&it| it)?;
    let (pattern, mut text) =
        (pattern(site).or_else(|| Some(site.text(1)?.replace('\\', "")))?, String::new());
    for (at, c) in pattern.char_indices() {
        match c {
            '%' => {
                let (before, after) =
                    (if at > 0 { " " } else { "" }, if at + 1 < pattern.len() { " " } else { "" });
                text += &format!("{before}{}{after}", words::nouns().sample(random));
            }
            '_' if site.call.class() == "Like" => text.push('a'),
            _ => text.push(c),
        }
    }
    Some((0, text.into()))
}

fn regex_sample(site: &Site<'_>, random: &mut Random) -> Option<String> {
    Some(Values::pattern(site.text(1)?)?.sample(random))
}

fn invert_extract(site: &Site<'_>, wanted: &Value, random: &mut Random) -> Change {
    let wanted = wanted.text()?;
    if wanted.is_empty() {
        return Some((0, "-".into()));
    }
    let mut text = regex_sample(site, random)?;
    let groups = regex::groups(&text, site.text(1)?, false).ok()??;
    text.replace_range(groups.get(usize::try_from(site.int(2)?).ok()?)?.clone()?, wanted);
    Some((0, text.into()))
}

/// The document with a member at a path such as `$.user.name`.
fn with_member(site: &Site<'_>, wanted: &Value, _: &mut Random) -> Change {
    let mut document = serde_json::from_str(site.text(0)?).unwrap_or_default();
    let mut member: &mut serde_json::Value = &mut document;
    for name in site.text(1)?.strip_prefix("$.")?.split('.') {
        if !member.is_object() {
            *member = serde_json::Map::new().into();
        }
        member = &mut member[name];
    }
    *member = wanted.text()?.into();
    Some((0, document.to_string().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_agrees_with_a_regex_on_all_short_texts() {
        let texts = |letters: &'static str| {
            let longer = move |all: &Vec<String>| {
                Some(
                    all.iter()
                        .flat_map(|it| letters.chars().map(move |c| format!("{it}{c}")))
                        .collect(),
                )
            };
            std::iter::successors(Some(vec![String::new()]), longer).take(5).flatten()
        };
        for pattern in texts("ab%_") {
            let regex = pattern.replace('%', ".*").replace('_', ".");
            for text in texts("ab") {
                assert_eq!(
                    is_like(&text, &pattern),
                    regex::groups(&text, &regex, true).unwrap().is_some(),
                    "{text} {pattern}"
                );
            }
        }
    }
}
