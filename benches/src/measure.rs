use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Runs `work` once, and again until `budget` is spent. Returns the first result and the median
/// wall time in seconds.
pub fn median_time<T>(budget: Duration, mut work: impl FnMut() -> T) -> (T, f64) {
    let start = Instant::now();
    let first = work();
    let mut times = vec![start.elapsed()];
    while start.elapsed() < budget {
        let again = Instant::now();
        let result = black_box(work());
        times.push(again.elapsed());
        drop(result);
    }
    times.sort_unstable();
    (first, times[(times.len() - 1) / 2].as_secs_f64())
}

/// The mean that suits ratios, or `None` if there are no values.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// The most bytes that this process has had resident, on Linux.
pub fn peak_memory() -> Option<u64> {
    // getrusage would count the parent's memory from before the exec.
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

#[test]
fn a_gain_and_an_equal_loss_cancel() {
    assert!((geometric_mean([8.0, 0.125]).unwrap() - 1.0).abs() < 1e-12);
    assert_eq!(geometric_mean([]), None);
}
