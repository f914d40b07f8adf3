//! `--perms`: modes and groups, as vvtest spells them.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Applies the specifications to a file or a whole tree. No tool here follows the links in it.
pub fn apply(specs: &[String], path: &Path) -> Result<()> {
    let path = std::path::absolute(path)?;
    for spec in specs.iter().flat_map(|it| it.split([',', ' '])).filter(|it| !it.is_empty()) {
        let run = |command: &mut Command| {
            let output = command.output().context("cannot apply --perms")?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "--perms {spec}: {}", errors.trim());
            Ok(())
        };
        let letters = spec.trim_start_matches(['u', 'g', 'o', 'a']);
        let who = &spec[..spec.len() - letters.len()];
        let mode = letters.split_at_checked(1).filter(|(sign, letters)| {
            "=+-".contains(sign) && letters.chars().all(|it| "-rwxXsSt".contains(it))
        });
        let Some((sign, letters)) = mode else {
            run(Command::new("chgrp").args(["-hR", "--", spec]).arg(&path))?;
            continue;
        };
        // vvtest writes `g=r-x` where chmod wants `g=rx`, and its `S` is `s` for directories alone.
        let mode = [who, sign, &letters.replace(['-', 'S'], "")].concat();
        run(Command::new("chmod").args(["-R", "--", &mode]).arg(&path))?;
        if letters.contains('S') {
            let mode = [who, if sign == "-" { "-s" } else { "+s" }].concat();
            run(Command::new("find")
                .arg(&path)
                .args(["-type", "d", "-exec", "chmod", "--", &mode, "{}", "+"]))?;
        }
    }
    Ok(())
}
