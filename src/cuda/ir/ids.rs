//! Typed IDs, and the tables that they index. An ID of one type cannot index the table of another.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The index of an entry in an [`IdTable`].
pub trait TableId: Copy {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

macro_rules! define_id {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl TableId for $name {
            fn from_index(index: usize) -> Self {
                Self(index)
            }

            fn to_index(self) -> usize {
                self.0
            }
        }
    };
}

define_id! {
    /// Identifies an entry of `IrProgram::functions`.
    FunctionId
}

define_id! {
    /// Identifies an entry of `IrProgram::globals`.
    GlobalId
}

define_id! {
    /// Identifies an entry of `IrProgram::string_literals`.
    StringId
}

define_id! {
    /// Identifies an entry of one function's `IrFunction::locals`.
    LocalId
}

/// An append-only list of `T` that is indexed by IDs of type `I`.
#[derive(Clone, Debug)]
pub struct IdTable<I, T> {
    entries: Vec<T>,
    id_type: PhantomData<I>,
}

impl<I: TableId, T> IdTable<I, T> {
    /// Appends `entry`, and returns its ID.
    pub fn push(&mut self, entry: T) -> I {
        let id = self.get_next_id();
        self.entries.push(entry);
        id
    }

    /// Returns the ID that the next [`Self::push`] will return.
    pub fn get_next_id(&self) -> I {
        I::from_index(self.entries.len())
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.entries.get(id.to_index())
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn as_slice(&self) -> &[T] {
        &self.entries
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.entries.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.entries.iter_mut()
    }

    pub fn iter_ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.entries.len()).map(I::from_index)
    }

    pub fn iter_with_ids(&self) -> impl Iterator<Item = (I, &T)> {
        self.iter_ids().zip(&self.entries)
    }
}

impl<I, T> Default for IdTable<I, T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<I, T> FromIterator<T> for IdTable<I, T> {
    fn from_iter<Entries: IntoIterator<Item = T>>(entries: Entries) -> Self {
        Self { entries: Vec::from_iter(entries), id_type: PhantomData }
    }
}

impl<I: TableId, T> Index<I> for IdTable<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.entries[id.to_index()]
    }
}

impl<I: TableId, T> IndexMut<I> for IdTable<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.entries[id.to_index()]
    }
}
