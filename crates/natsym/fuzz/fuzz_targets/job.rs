//! Any text is a job or an error, and a job runs to an outcome or an error.
#![no_main]

use natsym::{Job, JobOptions, Style};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let rows = vec!["ab,17,2.5,2020-02-29", "c d;3"];
    let job = Job::parse("Job.scala", text, &JobOptions::default());
    if let Err(error) = job.and_then(|job| job.run(&[rows.clone(), rows])) {
        error.render(Style::Plain);
    }
});
