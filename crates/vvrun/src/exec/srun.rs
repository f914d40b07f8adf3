//! The `srun` that a test finds first on its `PATH`, when it has only a part of a Slurm job.
//!
//! It keeps the step off other tests' nodes and GPUs, and then becomes the real `srun`. A step
//! cannot name the GPUs that it wants, so it takes all of the node's and is bound to the test's (see
//! [`steps`](super::steps)). Flags such as `--gpus-per-task=1` would make Slurm pick again, so they
//! are replaced by the binding that they mean among the test's own GPUs.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

/// The real `srun`.
pub const PROGRAM: &str = "VVRUN_SRUN";
/// The nodes of the allocation that the test does not have.
pub const OTHER_NODES: &str = "VVRUN_OTHER_NODES";
/// The test's GPUs as `--gpu-bind` numbers them, if it shares those of its node.
pub const GPUS: &str = "VVRUN_GPUS";
/// The task prolog that the user asked for, which ours runs first.
pub const USERS_PROLOG: &str = "VVRUN_TASK_PROLOG";
/// Slurm's file of nodes, and the one that vvrun put there for an `srun` called by its full path.
pub const HOSTS: &str = "SLURM_HOSTFILE";
pub const OUR_HOSTS: &str = "VVRUN_HOSTFILE";

/// The options that never take the next word as their value.
const LONG_SWITCHES: &str = "bcast compress contiguous disable-status exact exclusive \
    external-launcher help hold immediate kill-on-bad-exit label multi-prog nice no-allocate no-kill \
    oom-kill-step overcommit overlap oversubscribe preserve-env propagate pty quiet \
    quit-on-interrupt reboot resv-ports send-libs spread-job test-only unbuffered usage \
    use-min-nodes verbose version wait-for-children whole x11";
const SHORT_SWITCHES: &str = "EhHIkKlOQsuvVXZ";

pub fn run(arguments: &[OsString]) -> Result<u8> {
    let variable = |name| env::var(name).ok().filter(|it| !it.is_empty());
    let program = variable(PROGRAM).context("this `srun` works only inside a test")?;
    let mut command = Command::new(&program);
    if variable(HOSTS) == variable(OUR_HOSTS) {
        // It would also fix how tasks are laid out.
        command.env_remove(HOSTS);
    }
    command.args(variable(OTHER_NODES).map(|nodes| format!("--exclude={nodes}")));
    let gpus = variable(GPUS).unwrap_or_default();
    let gpus: Vec<u32> = gpus.split(',').filter_map(|it| it.parse().ok()).collect();
    if gpus.is_empty() {
        command.args(arguments);
    } else {
        add_bound(&mut command, arguments, &gpus)?;
    }
    Err(command.exec()).with_context(|| format!("cannot start {program}"))
}

/// The value of `--gpu-bind` that gives each task in turn one of these sets of GPUs.
pub fn binding<'a>(sets: impl IntoIterator<Item = &'a [u32]>) -> String {
    let mask = |set: &[u32]| set.iter().fold(0u128, |mask, id| mask | 1 << (id % 128));
    let masks: Vec<String> = sets.into_iter().map(|set| format!("{:#x}", mask(set))).collect();
    format!("mask_gpu:{}", masks.join(","))
}

/// The name of the option in `word`, and its value unless that is the next word.
fn option(word: &str) -> Option<(&str, Option<&str>)> {
    if let Some(long) = word.strip_prefix("--") {
        let is_switch = LONG_SWITCHES.split(' ').any(|it| it == long);
        return match long.split_once('=') {
            _ if long.is_empty() => None,
            Some((name, value)) => Some((name, Some(value))),
            None => Some((long, is_switch.then_some(""))),
        };
    }
    let letters = word.strip_prefix('-')?;
    match letters.trim_start_matches(|it| SHORT_SWITCHES.contains(it)).split_at_checked(1) {
        Some((name, "")) if !letters.starts_with(['I', 'K', 'k']) => Some((name, None)),
        Some((name, value)) => Some((name, Some(value))),
        None => Some((letters, Some(""))),
    }
}

/// Adds the arguments, with a binding to `gpus` in place of the options that choose GPUs.
fn add_bound(command: &mut Command, arguments: &[OsString], gpus: &[u32]) -> Result<()> {
    let mut rest = arguments;
    let (mut given, mut implied) = (None, "none".to_owned());
    while let Some((name, value)) = rest.first().and_then(|it| option(it.to_str()?)) {
        let (words, later) = rest.split_at(if value.is_some() { 1 } else { rest.len().min(2) });
        let value = value.or_else(|| words.last()?.to_str()).unwrap_or_default();
        // A type may come first, as in `a100:2`.
        let count = value.rsplit(':').next().unwrap_or_default();
        match name {
            "G" | "gpus" | "gpus-per-node" | "gpus-per-socket" if count != "0" => {}
            "gpus-per-task" => implied = format!("per_task:{count}"),
            "tres-per-task" if value.starts_with("gres/gpu") && !value.contains(',') => {
                implied = format!("per_task:{}", count.rsplit('=').next().unwrap_or_default());
            }
            "ntasks-per-gpu" => implied = format!("single:{count}"),
            "gpu-bind" => given = Some(value.trim_start_matches("verbose,")),
            "gres" if value.split(',').any(|it| it.starts_with("gpu") && it != "gpu:0") => {
                let others: Vec<_> = value.split(',').filter(|it| !it.starts_with("gpu")).collect();
                command.args((!others.is_empty()).then(|| format!("--gres={}", others.join(","))));
            }
            "task-prolog" => _ = command.env(USERS_PROLOG, value),
            _ => _ = command.args(words),
        }
        rest = later;
    }
    let wish = given.unwrap_or(&implied);
    let sets = sets(wish, gpus).with_context(|| {
        format!("srun: the GPU binding `{wish}` does not fit the test's ndevice={}", gpus.len())
    })?;
    command.arg(format!("--gpu-bind={}", binding(sets.iter().map(Vec::as_slice)))).args(rest);
    Ok(())
}

/// The GPUs of each task under a `--gpu-bind` that counts through `gpus`.
fn sets(wish: &str, gpus: &[u32]) -> Option<Vec<Vec<u32>>> {
    let (kind, list) = wish.split_once(':').unwrap_or((wish, ""));
    let count = |text: &str| text.parse().ok().filter(|it| (1..=4096).contains(it));
    let listed = |set: &dyn Fn(&str) -> Option<Vec<u32>>| {
        let mut sets = Vec::new();
        for item in list.split(',') {
            let (item, times) = item.split_once('*').unwrap_or((item, "1"));
            sets.extend(vec![set(item)?; count(times)?]);
        }
        Some(sets)
    };
    match kind {
        "none" | "closest" => Some(vec![gpus.to_vec()]),
        "per_task" => {
            let size = count(list).filter(|&it| it <= gpus.len())?;
            Some(gpus.chunks_exact(size).map(<[u32]>::to_vec).collect())
        }
        "single" => {
            let tasks = count(list)?;
            Some(gpus.iter().flat_map(|&gpu| vec![vec![gpu]; tasks]).collect())
        }
        "map_gpu" => listed(&|item| Some(vec![*gpus.get(item.parse::<usize>().ok()?)?])),
        "mask_gpu" => listed(&|item| {
            let mask = u128::from_str_radix(item.trim_start_matches("0x"), 16).ok()?;
            let bits = (0..128).filter(|bit| mask >> bit & 1 == 1);
            bits.map(|bit| gpus.get(bit).copied()).collect()
        }),
        _ => None,
    }
}

#[test]
fn gpu_options_become_a_binding_and_the_programs_own_stay() {
    let rewritten = |line: &str| {
        let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
        let mut command = Command::new("srun");
        add_bound(&mut command, &words, &[2, 3]).ok()?;
        let words = Vec::from_iter(command.get_args());
        Some(words.join(" ".as_ref()).to_str()?.replace("--gpu-bind=mask_gpu:", "@"))
    };
    for (given, expected) in [
        ("-n 2 app --gpus 1", "-n 2 @0xc app --gpus 1"),
        ("-ul -G2 --exact -K app -G 1", "-ul --exact -K @0xc app -G 1"),
        ("--gpus-per-task a100:1 --mpi pmix app", "--mpi pmix @0x4,0x8 app"),
        ("--gres=gpu:2,nic:1 --ntasks-per-gpu=2 app", "--gres=nic:1 @0x4,0x4,0x8,0x8 app"),
        ("--gpu-bind=verbose,map_gpu:1*2,0 --gpus-per-task=2 app", "@0x8,0x8,0x4 app"),
        ("--gpu-bind mask_gpu:0x3,2 -- -app", "@0xc,0x8 -- -app"),
    ] {
        assert_eq!(rewritten(given).as_deref(), Some(expected));
    }
    assert_eq!(["--gpus-per-task=3 a", "--gpu-bind=map_gpu:2 a"].map(rewritten), [None, None]);
}
