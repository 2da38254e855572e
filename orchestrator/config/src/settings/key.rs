//! Typed keys, which make a wrong setting name or type a compile error.

use std::fmt;
use std::marker::PhantomData;

/// Identifies a built-in setting whose type is `T`. The constants are in [`super::keys`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<T> {
    name: &'static str,
    value_type: PhantomData<T>,
}

impl<T> Key<T> {
    pub(super) const fn new(name: &'static str) -> Key<T> {
        Key { name, value_type: PhantomData }
    }

    /// The name that `--set` accepts.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

impl<T> fmt::Display for Key<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// The marker types of [`Key`], one for each kind of built-in setting.
pub mod types {
    macro_rules! define_markers {
        ($($name:ident),*) => {
            $(
                #[derive(Clone, Copy, Debug, PartialEq, Eq)]
                pub enum $name {}
            )*
        };
    }

    define_markers!(Bool, Integer, Text, List, Names, Flags, Command, Compiler, Directory);

    /// Types that `Settings::get_text` reads.
    pub trait Scalar {}
    impl Scalar for Integer {}
    impl Scalar for Text {}

    /// Types that `Settings::get_list` reads.
    pub trait Sequence {}
    impl Sequence for List {}
    impl Sequence for Names {}
    impl Sequence for Flags {}

    /// Types that `Settings::get_command` reads.
    pub trait Executable {}
    impl Executable for Command {}
    impl Executable for Compiler {}
}
