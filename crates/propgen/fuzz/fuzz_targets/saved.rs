//! No file of saved failures, and no case to replay, makes a generator break its promise.
#![no_main]

use propgen::prelude::*;

fn property(source: &mut Source) {
    let (small, float, items) = source.draw((-5..5, 0.5..2.0f32, vec(any::<Option<char>>(), 1..4)));
    assert!(
        (-5..5).contains(&small) && (0.5..2.0).contains(&float) && (1..4).contains(&items.len())
    );
    let halved = range(0..99u8).shrink_with(|&number| [number / 2]);
    assert!(source.draw(one_of((halved, with_size(|size| just(size as u8 % 99))))) < 99);
    source.any::<(String, u128, f64, std::time::Duration)>();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().expect("there is a temporary directory");
    std::fs::write(folder.path().join("p.txt"), bytes).expect("it takes a file");
    let runner = Runner::new().name("p").cases(0).regressions_dir(folder.path());
    for runner in [runner.clone(), runner.replay(String::from_utf8_lossy(bytes))] {
        let report = runner.run(property);
        assert!(report.failure().is_none(), "{report}");
    }
});
