//! A fixed number of objects that come and go.

use bytemuck::{Pod, Zeroable};

/// Names one object of a [`Pool`], and nothing once that object is removed. The default one names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Handle {
    index: u32,
    pub(super) generation: u32,
}

impl Handle {
    /// The object's slot, below the pool's capacity.
    pub const fn index(self) -> usize {
        self.index as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    /// Odd while the slot is in use.
    generation: u32,
    /// How far the next free slot lies past the adjacent one, so that zeroed slots form the whole free list.
    skip: u32,
}

impl Slot {
    fn handle(self, index: usize) -> Option<Handle> {
        (self.generation % 2 == 1).then_some(Handle { index: index as u32, generation: self.generation })
    }
}

/// Up to `N` objects, added and removed in constant time and visited in slot order. Zeroed, it is empty.
///
/// The objects must take a multiple of 4 bytes in all, or the pool would have padding:
///
/// ```compile_fail
/// tickback::kit::Pool::<u8, 3>::new();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pool<T, const N: usize> {
    items: [T; N],
    slots: [Slot; N],
    first_free: u32,
    len: u32,
}

// SAFETY: every field is plain data.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const N: usize> Zeroable for Pool<T, N> {
    fn zeroed() -> Self {
        Pool::new()
    }
}
// SAFETY: every field is plain data, and every method evaluates `NO_PADDING`, so no use of a padded pool compiles.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const N: usize> Pod for Pool<T, N> {}

impl<T: Pod, const N: usize> Pool<T, N> {
    const NO_PADDING: () = assert!(
        size_of::<Self>() == (size_of::<T>() + size_of::<Slot>()) * N + 8,
        "a pool's objects must take a multiple of 4 bytes in all, and be aligned to at most 8"
    );

    /// An empty pool.
    pub fn new() -> Self {
        let () = Self::NO_PADDING;
        Pool { items: [T::zeroed(); N], slots: [Slot::zeroed(); N], first_free: 0, len: 0 }
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        let () = Self::NO_PADDING;
        self.len as usize
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds an object, or gives it back if the pool is full.
    pub fn insert(&mut self, item: T) -> Result<Handle, T> {
        let () = Self::NO_PADDING;
        let index = self.first_free;
        let Some(slot) = self.slots.get_mut(index as usize).filter(|slot| slot.generation % 2 == 0) else {
            return Err(item);
        };
        self.first_free = index.wrapping_add(1).wrapping_add(slot.skip);
        *slot = Slot { generation: slot.generation + 1, skip: 0 };
        self.items[index as usize] = item;
        self.len = self.len.saturating_add(1);
        Ok(Handle { index, generation: slot.generation })
    }

    /// Takes an object out, if it is still there.
    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let item = std::mem::replace(self.get_mut(handle)?, T::zeroed());
        let skip = self.first_free.wrapping_sub(handle.index).wrapping_sub(1);
        self.slots[handle.index()] = Slot { generation: handle.generation.wrapping_add(1), skip };
        self.first_free = handle.index;
        self.len = self.len.saturating_sub(1);
        Some(item)
    }

    /// Whether the object is still there.
    pub fn contains(&self, handle: Handle) -> bool {
        self.handle(handle.index()) == Some(handle)
    }

    /// The object, if it is still there.
    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.contains(handle).then(|| &self.items[handle.index()])
    }

    /// The object, if it is still there.
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.contains(handle).then(|| &mut self.items[handle.index()])
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        self.items.iter().enumerate().filter_map(|(index, item)| Some((self.handle(index)?, item)))
    }

    /// Every object, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Handle, &mut T)> {
        let () = Self::NO_PADDING;
        let all = self.items.iter_mut().zip(&self.slots).enumerate();
        all.filter_map(|(index, (item, slot))| Some((slot.handle(index)?, item)))
    }

    /// Visits every object, and removes those for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(Handle, &mut T) -> bool) {
        for index in 0..N {
            if let Some(handle) = self.handle(index)
                && !keep(handle, &mut self.items[index])
            {
                self.remove(handle);
            }
        }
    }

    pub(super) fn handle(&self, index: usize) -> Option<Handle> {
        let () = Self::NO_PADDING;
        self.slots.get(index)?.handle(index)
    }
}

impl<T: Pod, const N: usize> Default for Pool<T, N> {
    fn default() -> Self {
        Pool::new()
    }
}
