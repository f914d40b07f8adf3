use pattern_match::{ErrorKind, Pattern};
use propgen::{Runner, Source};

/// Pattern lines, each with the output lines that it accepts.
const LINES: [(&str, &[&str]); 5] = [
    ("a", &["a"]),
    ("a%<any>", &["a", "a 1"]),
    ("%s", &["a", "b", "7"]),
    ("%d[+ n]", &["7"]),
    ("%<any>%d", &["7", "a 1"]),
];
const OUTPUT: [&str; 5] = ["a", "b", "7", "a 1", ""];

enum Node {
    Line(usize, usize, usize),
    Skip,
    Repeat(usize, usize, Vec<Node>),
    Unordered(Vec<Node>),
}

fn nodes(source: &mut Source, depth: u8, text: &mut String) -> Vec<Node> {
    let node = |_| match source.draw(0..if depth < 2 { 7 } else { 5u8 }) {
        4 => {
            *text += "%...\n";
            Node::Skip
        }
        kind @ 5.. => {
            let (min, max) = (source.draw(0..3usize), source.draw(2..4usize));
            *text += &if kind == 5 {
                format!("%(repeat {min} {max})\n")
            } else {
                "%(unordered)\n".into()
            };
            let body = nodes(source, if kind == 5 { depth + 1 } else { 2 }, text);
            *text += "%(end)\n";
            if kind == 5 { Node::Repeat(min, max, body) } else { Node::Unordered(body) }
        }
        kind => {
            let (prefix, min, max) =
                [("", 1, 1), ("%? ", 0, 1), ("%* ", 0, 99), ("%+ ", 1, 99)][kind as usize];
            let line = source.draw(0..LINES.len());
            *text += &format!("{prefix}{}\n", LINES[line].0);
            Node::Line(line, min, max)
        }
    };
    (0..3).map(node).collect()
}

fn all_match(nodes: &[Node], lines: &[&str]) -> bool {
    let [first, rest @ ..] = nodes else { return lines.is_empty() };
    (0..=lines.len()).any(|n| one_matches(first, &lines[..n]) && all_match(rest, &lines[n..]))
}

fn repeats(body: &[Node], count: usize, lines: &[&str]) -> bool {
    let split = |n| all_match(body, &lines[..n]) && repeats(body, count - 1, &lines[n..]);
    if count == 0 { lines.is_empty() } else { (0..=lines.len()).any(split) }
}

fn one_matches(node: &Node, lines: &[&str]) -> bool {
    match node {
        Node::Skip => true,
        Node::Line(line, min, max) => {
            (*min..=*max).contains(&lines.len()) && lines.iter().all(|l| LINES[*line].1.contains(l))
        }
        Node::Repeat(min, max, body) => (*min..=*max).any(|count| repeats(body, count, lines)),
        Node::Unordered(members) => (0..3usize.pow(lines.len() as u32)).any(|deal| {
            members.iter().enumerate().all(|(owner, member)| {
                let own = (0..).zip(lines).filter(|(at, _)| deal / 3usize.pow(*at) % 3 == owner);
                one_matches(member, &own.map(|entry| *entry.1).collect::<Vec<_>>())
            })
        }),
    }
}

pub fn check(property: impl Fn(&mut Source)) {
    Runner::new().seed(0).cases(2000).regressions(false).check(|source| property(source));
}

#[test]
fn agrees_with_brute_force_and_blesses_whatever_differs() {
    check(|source| {
        let mut text = String::new();
        let tree = nodes(source, 0, &mut text);
        let lines: Vec<_> =
            (0..source.draw(0..6)).map(|_| OUTPUT[source.draw(0..5usize)]).collect();
        let output: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let pattern = Pattern::new(&text).unwrap();
        assert_eq!(pattern.matches(&output).is_ok(), all_match(&tree, &lines), "{text}{lines:?}");
        let blessed = pattern.bless_with(&output, &crate::bless::dropping());
        let blessed = blessed.unwrap_or_else(|e| panic!("{text}{lines:?}{e}"));
        Pattern::new(&blessed.text).unwrap().matches(&output).unwrap();
    });
}

pub fn soup(source: &mut Source, pieces: &str) -> String {
    let pieces: Vec<_> = pieces.split('|').collect();
    (0..source.draw(0..14)).map(|_| pieces[source.draw(0..pieces.len())]).collect()
}

pub const TEXT: &str = "\n|\n| |a|1|25|.|-|e|0x1f|é|%|[|{|\"|\r|12:00:01|5ms|/|10.0.0.1|ok ";

#[test]
fn mangled_patterns_give_an_error_or_a_verdict() {
    check(|source| {
        let pieces = "\n|\n|%d|%s|%f|%x|%q|%<any>|%_|%<number>|%<time>|[a]|[+ v]|[= a]|{< this 3}|{|(|%|é|1| |%* |%...\n|%(never) |%(unordered)\n|%(end)\n";
        let (text, output) = (soup(source, pieces), soup(source, TEXT));
        match Pattern::new(&text) {
            Ok(pattern) => match pattern.bless(&output) {
                Ok(blessed) => drop(Pattern::new(&blessed).unwrap().matches(&output).unwrap()),
                Err(_) => assert!(pattern.matches(&output).is_err()),
            },
            Err(error) => assert_eq!(error.kind(), ErrorKind::Pattern),
        }
    });
}

#[test]
fn mangled_predicates_give_an_error_or_a_verdict() {
    let pieces = "(|(|)|)| | this| this| v| 0| -1| 1e308| 0xffffffffffffffff| \"a\"|\"|(+|(/|(expt|(modulo|(=|(<\
        |(arithmetic-shift|(vector-ref|(map|(fold|(if|(let ((x this))|(lambda (x)| x| #t|(round|(and|(near?";
    check(|source| {
        let code = soup(source, pieces);
        let open = code.matches('(').count().saturating_sub(code.matches(')').count());
        let text = format!("%f[+ v] %d{{equal? 1 {code}{}}}", ")".repeat(open));
        let outcome = Pattern::new(&text).and_then(|it| it.matches("nan -9223372036854775808"));
        let kinds = [ErrorKind::Pattern, ErrorKind::Mismatch, ErrorKind::Predicate];
        assert!(outcome.err().is_none_or(|error| kinds.contains(&error.kind())), "{text}");
    });
}

/// A block of one round changes no reading, and hides its lines from the engine's shortcuts.
#[test]
fn shortcuts_change_no_verdict_and_no_capture() {
    let pieces = [
        "%...\n",
        "%...\n",
        "%? %u[+ v]\n",
        "%u[= a]\n",
        "%u{= this (length v)}\n",
        "%* %s[+ w]\n",
        "%u[+ v]\n",
        "%(unordered)\n1\n%u[+ w]\n%s\n%(end)\n",
        "%(unordered)\n%u[+ v]\n%? x\n%(end)\n",
        &"%? 1\n%* x\n%? %u[+ w]\n%? 2\n".repeat(3),
    ];
    check(|source| {
        let body: String =
            (0..source.draw(1..6)).map(|_| pieces[source.draw(0..pieces.len())]).collect();
        let text = format!("%...\n%u[a]\n%? y %u[+ v]\n{body}");
        let broken_up = text.replace("%? 2\n", "%(repeat 0 1)\n2\n%(end)\n");
        let hidden = format!("%(repeat 1 1)\n{broken_up}%(end)");
        let output: String = (0..source.draw(0..12))
            .map(|_| ["0\n", "1\n", "2\n", "x\n"][source.draw(0..4usize)])
            .collect();
        let captures = |text: &str| Pattern::new(text).unwrap().matches(&output).ok();
        assert_eq!(captures(&text), captures(&hidden), "{text}{output:?}");
    });
}

#[test]
fn an_unordered_block_among_other_lines_is_found_at_its_first_place() {
    let pattern =
        Pattern::new("%...\n%(unordered)\na %u[+ at]\na %u[+ at]\nb %u\nc %u\n%(end)\n%...")
            .unwrap();
    check(|source| {
        let words: Vec<_> =
            (0..source.draw(0..30)).map(|_| b"aaabbccx"[source.draw(0..8usize)]).collect();
        let output: String = words
            .iter()
            .enumerate()
            .map(|(at, &word)| format!("{} {at}\n", word as char))
            .collect();
        let holds = |window: &[u8]| {
            let mut sorted = window.to_vec();
            sorted.sort_unstable();
            sorted == b"aabc"
        };
        let start = words.windows(4).position(holds);
        let expected = start.and_then(|start| (start..).find(|&at| words[at] == b'a'));
        let found = pattern.matches(&output).ok().and_then(|it| it["at"].as_slice()?[0].as_u64());
        assert_eq!(found, expected.map(|at| at as u64), "{output}");
    });
}
