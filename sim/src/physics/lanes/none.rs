//! For targets that have no vector path.

pub const NAME: &str = "";
pub const WIDTH: usize = 1;

pub fn is_present() -> bool {
    false
}

pub(super) unsafe fn run<T: super::Task>(task: T) -> T::Output {
    super::portable::run(task)
}
