//! PICT's options, as the long ones that they stand for.

use std::{ffi::OsString, path::Path};

/// The program's arguments with each of PICT's options replaced.
pub fn translate(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut translated, mut has_ended) = (Vec::new(), false);
    for argument in arguments {
        has_ended |= argument == "--";
        let long = argument.to_str().and_then(|text| {
            // `-V` alone asks for the version, and the model, which comes first, may be a file `/c`.
            let is_first = translated.len() == 1;
            let literal = translated.is_empty()
                || has_ended
                || is_first && (text == "-V" || Path::new(text).is_file());
            if literal { None } else { long_option(text) }
        });
        translated.push(long.map_or(argument, OsString::from));
    }
    translated
}

fn long_option(text: &str) -> Option<String> {
    let option = text.strip_prefix(['/', '-'])?;
    let (letter, value) =
        option.split_once(':').map_or((option, None), |(letter, value)| (letter, Some(value)));
    let name = match letter.to_ascii_lowercase().as_str() {
        "o" => "order",
        "d" => "separator",
        "a" => "alias-separator",
        "n" => "negative-prefix",
        "e" => "start",
        "r" => "random",
        "c" => "case-sensitive",
        "s" => "statistics",
        "?" | "h" => "help",
        "v" | "p" | "x" => return Some(format!("--ignored={letter}")),
        "f" => {
            return Some(match value.unwrap_or_default().to_ascii_lowercase().as_str() {
                "text" => "--format=pict".into(),
                "json" => "--format=pict-json".into(),
                other => format!("--format={other}"),
            });
        }
        _ => return None,
    };
    Some(value.map_or(format!("--{name}"), |value| format!("--{name}={value}")))
}
