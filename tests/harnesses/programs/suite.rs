// Each benchmark reports a time of its own choosing.
use criterion::{criterion_group, criterion_main, Criterion};
use std::time::Duration;

fn all(criterion: &mut Criterion) {
    for (name, millis) in [("sum (a+b)", 100), ("sum (a+b)/2", 200)] {
        criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                std::thread::sleep(Duration::from_millis(count)); // The warm-up goes by the clock.
                Duration::from_millis(millis * count) + Duration::from_nanos(count % 7)
            })
        });
    }
}

criterion_group!(benches, all);
criterion_main!(benches);
