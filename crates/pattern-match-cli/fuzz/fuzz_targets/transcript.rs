//! Any text is a transcript or an error, and writing a step's output keeps the commands as they are.
#![no_main]

#[expect(dead_code, reason = "the command uses more of it")]
#[path = "../../src/transcript.rs"]
mod transcript;

use transcript::Transcript;

fn commands(transcript: &Transcript<'_>) -> Vec<String> {
    transcript.steps.iter().map(|step| step.command.clone()).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (file, output) = text.split_once('@').unwrap_or((text, "$ a\n[2]\n"));
    for name in ["a.t", "a.md"] {
        let Ok(before) = Transcript::parse(name, file) else { continue };
        // A pattern spells a carriage return out, and the shell refuses an unfinished command.
        if text.contains('\r') || before.steps[0].command.ends_with('\\') {
            continue;
        }
        let blessed = before.with(&[(&before.steps[0], output.to_owned(), 0)], '%');
        let after = Transcript::parse(name, &blessed).expect("a blessed file can be read");
        assert_eq!(commands(&after), commands(&before));
        assert_eq!(after.steps[0].status, 0);
    }
});
