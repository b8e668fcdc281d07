//! What a handle holds: a kernel alone, or one with physics. Every kernel function serves both.

use rubblestep::{Editor, Error, Event, Kernel, Leaf, Mark, Section, World};

#[allow(
    clippy::large_enum_variant,
    reason = "it is made once, in the caller's buffer"
)]
pub(crate) enum Content {
    Kernel(Kernel<'static>),
    World(World<'static>),
    /// A world that a room has taken over. It is null while the room is using it.
    Lent(*mut World<'static>),
}

/// Evaluates `$work` with `$name` as whichever `$content` holds.
macro_rules! either {
    ($content:expr, $name:ident => $work:expr) => {
        match $content {
            $crate::content::Content::Kernel($name) => $work,
            $crate::content::Content::World($name) => $work,
            $crate::content::Content::Lent(world) => {
                let $name = unsafe { &mut **world };
                $work
            }
        }
    };
}
pub(crate) use either;

impl Content {
    pub(crate) fn kernel(&self) -> &Kernel<'static> {
        match self {
            Self::Kernel(kernel) => kernel,
            Self::World(world) => world,
            Self::Lent(world) => unsafe { &**world },
        }
    }

    pub(crate) fn edit(&mut self) -> Editor<'_, 'static> {
        either!(self, own => own.edit())
    }

    pub(crate) fn hash(&mut self) -> u64 {
        either!(self, own => own.hash())
    }

    pub(crate) fn state_hash(&mut self) -> u64 {
        either!(self, own => own.state_hash())
    }

    pub(crate) fn clear_commands(&mut self) {
        either!(self, own => own.clear_commands());
    }

    pub(crate) fn keep_commands(&mut self, keep: bool) {
        either!(self, own => own.keep_commands(keep));
    }

    pub(crate) fn poll_event(&mut self) -> Option<Event> {
        either!(self, own => own.poll_event())
    }

    pub(crate) fn mark(&mut self) -> Mark {
        either!(self, own => own.mark())
    }

    pub(crate) fn visit_leaves<E>(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        either!(self, own => own.visit_leaves(section, visit))
    }

    pub(crate) fn load_leaf(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        match self {
            Self::Kernel(kernel) => kernel.edit().load_leaf(leaf),
            Self::World(world) => world.load_leaf(leaf),
            Self::Lent(world) => unsafe { (**world).load_leaf(leaf) },
        }
    }
}
