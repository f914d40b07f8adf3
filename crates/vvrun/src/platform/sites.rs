//! The laboratory machines that vvtest knows by name. Suites use these names in `enable`, so
//! without them their tests would be left out.

use crate::expr::Wildcard;
use crate::python::Environment;

/// A platform, the facts of which any one may match, the wildcards to match, and its settings. A
/// fact is `host`, `system`, `system/machine` or a variable. The first row that fits counts.
const SITES: &[(&str, &str, &str, &str)] = &[
    ("ATS3", "host", "ro-rfe* xr-fe*", "batchsys=slurm ppn=112"),
    ("ATS2", "host LSB_SUB_HOST", "vortex* rzansel* sierra*", "batchsys=lsf ppn=44 dpn=4"),
    ("Cray", "host PBS_O_HOST", "excalibur[0-9]* batch[0-9]* clogin* nid*", "batchsys=pbs ppn=32"),
    ("CrayXC", "host PBS_O_HOST", "mutrino* tr-login[0-9]* mom[0-9]*", "batchsys=slurm ppn=32"),
    ("IBMidp", "host PBS_O_HOST", "hercules[0-9]*", ""),
    ("CTS1", "SNLSYSTEM", "cts1", "batchsys=slurm ppn=36"),
    ("CTS2", "SNLSYSTEM", "cts2", "batchsys=slurm ppn=112"),
    ("ASTRA", "host PBS_O_HOST SNLCLUSTER", "astra* stria*", "batchsys=slurm ppn=56"),
    ("TLCC2", "SNLSYSTEM", "tlcc2 uno", "batchsys=slurm ppn=16"),
    ("Godzilla", "host PBS_O_HOST SNLCLUSTER", "godzilla*", "batchsys=slurm ppn=20"),
    ("Godzilla", "host", "gn[0-9] gn[0-9][0-9]", ""),
    ("CYGWIN", "system", "CYGWIN*", ""),
    ("iDarwin", "system/machine", "Darwin/i[36]86 Darwin/x86_64", ""),
    ("ceelan", "SNLSYSTEM", "cee", ""),
];

pub fn system_name() -> String {
    rustix::system::uname().sysname().to_string_lossy().into_owned()
}

/// This machine's platform, when nothing else names it.
pub fn platform(environment: &Environment) -> String {
    let system = rustix::system::uname();
    let fact = |name| match name {
        "host" => system.nodename().to_string_lossy().into_owned(),
        "system" => system_name(),
        "system/machine" => format!("{}/{}", system_name(), system.machine().to_string_lossy()),
        variable => environment.get(variable).unwrap_or_default(),
    };
    let fits = |facts: &'static str, wildcards: &str| {
        let mut values = facts.split(' ').map(fact);
        values.any(|value| wildcards.split(' ').any(|it| Wildcard::new(it).matches(&value)))
    };
    SITES.iter().find(|it| fits(it.1, it.2)).map_or_else(system_name, |it| it.0.to_owned())
}

/// A known platform's settings, given those of the user.
pub fn settings(
    platform: &str,
    given: &[(String, String)],
    environment: &Environment,
) -> Vec<(String, String)> {
    let is_on =
        |cluster| environment.get("SNLCLUSTER").is_some_and(|it| it.eq_ignore_ascii_case(cluster));
    let exception = match platform {
        "CTS1" if is_on("manzano") => "ppn=48",
        "CrayXC" if given.iter().any(|it| it.0 == "variation" && it.1 == "knl") => "ppn=64",
        _ => "",
    };
    let usual = SITES.iter().find(|it| it.0 == platform).map_or("", |it| it.3);
    let pairs = usual.split(' ').chain([exception]).filter_map(|it| it.split_once('='));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
