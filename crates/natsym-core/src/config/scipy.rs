//! Samples from an installed scipy, for the distributions that natsym lacks.

use std::process::{Command, Stdio};

use super::law::Law;

/// The name and the arguments reach it as data. Modules in the working directory are not imported.
const SCRIPT: &str = "\
import sys
sys.path[:] = [entry for entry in sys.path if entry]
try:
    from scipy import stats
except ImportError:
    sys.exit('python3 has no scipy to sample it with')
family = getattr(stats, sys.argv[1], None)
if not isinstance(family, (stats.rv_continuous, stats.rv_discrete)):
    sys.exit('scipy has no such distribution either')
given = [arg.split('=') for arg in sys.argv[2:]]
law = family(*[float(v) for k, v in given if not k], **{k: float(v) for k, v in given if k})
print(int(isinstance(family, stats.rv_discrete)), *sorted(map(float, law.rvs(size=4096, random_state=0))))
";

pub fn sample(name: &str, args: &[(Option<&str>, f64)]) -> Result<Law, String> {
    let args = args.iter().map(|(name, value)| format!("{}={value}", name.unwrap_or("")));
    let output =
        Command::new("python3").args(["-c", SCRIPT, name]).args(args).stdin(Stdio::null()).output();
    let output = output.map_err(|_| "there is no python3 with scipy to sample it with")?;
    let numbers: Vec<f64> =
        String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse).collect();
    match &numbers[..] {
        [discrete, samples @ ..]
            if output.status.success()
                && !samples.is_empty()
                && samples.iter().all(|it| it.is_finite()) =>
        {
            Ok(Law::Sampled { samples: samples.into(), is_discrete: *discrete == 1.0 })
        }
        _ => Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()
            .unwrap_or("scipy gave no samples")
            .to_owned()),
    }
}
