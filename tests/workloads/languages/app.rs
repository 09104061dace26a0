// Right answer: all time in <app::part::Mixer<T> as app::Work>::run.
fn black_box(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

trait Work {
    fn run(&self, steps: u64) -> u64;
}

// The older mangling writes "..part..", which is no clone's suffix.
mod part {
    pub struct Mixer<T>(pub T);
}

impl<T: Copy + Into<u64>> Work for part::Mixer<T> {
    #[inline(never)]
    fn run(&self, steps: u64) -> u64 {
        (0..steps).fold(self.0.into(), |x: u64, i| black_box(x.wrapping_mul(31) ^ i))
    }
}

fn main() {
    black_box(part::Mixer(3u8).run(black_box(200_000_000)));
}
