//! Entities, whose components lie in columns.

use std::slice::IterMut;

use bytemuck::{Pod, Zeroable};

use super::{Handle, Pool};

/// There is no room for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no room left")]
pub struct Full;

/// Up to `N` entities. An entity is a [`Handle`], and what it is made of lies in [`Column`]s. Zeroed, there are none.
///
/// ```
/// use tickback::kit::{Column, Entities};
///
/// let mut entities = Entities::<64>::new();
/// let (mut places, mut speeds) = (Column::<i32, 64>::new(), Column::<i32, 64>::new());
/// let (rock, bird) = (entities.spawn()?, entities.spawn()?);
/// entities.attach(rock, &mut places, 5);
/// entities.attach(bird, &mut places, 5);
/// entities.attach(bird, &mut speeds, 2);
///
/// for (_, (place, speed)) in entities.join((&mut places, &speeds)) {
///     *place += speed;
/// }
/// assert_eq!([rock, bird].map(|it| entities.get(it, &places)), [Some(&5), Some(&7)]);
/// # Ok::<(), tickback::kit::Full>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Entities<const N: usize> {
    pool: Pool<(), N>,
    /// No slot from here on has ever been used, so a join costs what the game has needed and not what it might.
    reach: u32,
    /// Keeps the size a multiple of 8, so that a column of `Fx` can follow with no padding.
    spare: u32,
}

// SAFETY: every field is plain data.
#[allow(unsafe_code)]
unsafe impl<const N: usize> Zeroable for Entities<N> {}
// SAFETY: every field is plain data made of `u32`s, which leave no padding whatever `N` is.
#[allow(unsafe_code)]
unsafe impl<const N: usize> Pod for Entities<N> {}
const _: () = assert!(size_of::<Entities<3>>() == 8 * 3 + 16);

impl<const N: usize> Entities<N> {
    /// No entities.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.pool.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pool.is_empty()
    }

    /// Adds an entity that has no components.
    pub fn spawn(&mut self) -> Result<Handle, Full> {
        let entity = self.pool.insert(()).map_err(|()| Full)?;
        self.reach = self.reach.max(entity.index() as u32 + 1);
        Ok(entity)
    }

    /// Removes an entity, and with it its components in every column. Returns whether it was there.
    pub fn despawn(&mut self, entity: Handle) -> bool {
        self.pool.remove(entity).is_some()
    }

    /// Gives an entity a component, in place of any that it has in that column. Returns whether it was there.
    pub fn attach<T: Pod>(&self, entity: Handle, column: &mut Column<T, N>, component: T) -> bool {
        let () = Column::<T, N>::NO_PADDING;
        let alive = self.pool.contains(entity);
        if alive {
            (column.items[entity.index()], column.owners[entity.index()]) = (component, entity.generation);
        }
        alive
    }

    /// Takes a component from an entity, if it has one in that column.
    pub fn detach<T: Pod>(&self, entity: Handle, column: &mut Column<T, N>) -> Option<T> {
        let component = std::mem::replace(self.get(entity, &mut *column)?, T::zeroed());
        column.owners[entity.index()] = 0;
        Some(component)
    }

    /// An entity's components in these columns, if it has them all.
    pub fn get<J: Join<N>>(&self, entity: Handle, columns: J) -> Option<J::Row> {
        self.pool.contains(entity).then(|| J::row(&mut columns.cursor(), entity))?
    }

    /// Every entity that has a component in all these columns, in slot order. It is quickest with the rarest first.
    pub fn join<J: Join<N>>(&self, columns: J) -> impl Iterator<Item = (Handle, J::Row)> {
        let mut cursor = columns.cursor();
        (0..self.reach()).filter_map(move |index| {
            let entity = self.pool.handle(index)?;
            Some((entity, J::row(&mut cursor, entity)?))
        })
    }

    /// Visits what [`join`](Entities::join) does, and despawns those for which `keep` is false.
    pub fn retain<J: Join<N>>(&mut self, columns: J, mut keep: impl FnMut(Handle, J::Row) -> bool) {
        let mut cursor = columns.cursor();
        for index in 0..self.reach() {
            if let Some(entity) = self.pool.handle(index)
                && let Some(row) = J::row(&mut cursor, entity)
                && !keep(entity, row)
            {
                self.pool.remove(entity);
            }
        }
    }

    fn reach(&self) -> usize {
        N.min(self.reach as usize)
    }
}

/// Room for one `T` for each of `N` entities. It is reached through one [`Entities`]. Zeroed, it is empty.
///
/// A column that would have padding does not compile. An `N` that is a multiple of 4 always does.
///
/// ```compile_fail
/// tickback::kit::Column::<u64, 3>::new();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Column<T, const N: usize> {
    items: [T; N],
    /// The generation of the entity that each item was attached to. A slot's next entity has another, and so
    /// inherits nothing, though despawning touches no column.
    owners: [u32; N],
}

// SAFETY: every field is plain data.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const N: usize> Zeroable for Column<T, N> {
    fn zeroed() -> Self {
        Column::new()
    }
}
// SAFETY: every field is plain data, and every access evaluates `NO_PADDING`, so no use of a padded column compiles.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const N: usize> Pod for Column<T, N> {}

impl<T: Pod, const N: usize> Column<T, N> {
    const NO_PADDING: () = assert!(
        size_of::<Self>() == (size_of::<T>() + size_of::<u32>()) * N,
        "this column would have padding: make its length a multiple of 4"
    );

    /// An empty column.
    pub fn new() -> Self {
        let () = Self::NO_PADDING;
        Column { items: [T::zeroed(); N], owners: [0; N] }
    }
}

impl<T: Pod, const N: usize> Default for Column<T, N> {
    fn default() -> Self {
        Column::new()
    }
}

/// Columns to read together: a `&Column`, a `&mut Column`, or a tuple of two or three joins, which may be tuples too.
pub trait Join<const N: usize>: sealed::Sealed {
    /// One entity's components: a `&T`, a `&mut T`, or a tuple of rows.
    type Row;
    #[doc(hidden)]
    type Cursor;

    #[doc(hidden)]
    fn cursor(self) -> Self::Cursor;

    /// Entities must be asked for in rising order, which is what lets `&mut` rows outlive the call.
    #[doc(hidden)]
    fn row(cursor: &mut Self::Cursor, entity: Handle) -> Option<Self::Row>;
}

mod sealed {
    pub trait Sealed {}
}

impl<T, const N: usize> sealed::Sealed for &Column<T, N> {}

impl<'a, T: Pod, const N: usize> Join<N> for &'a Column<T, N> {
    type Row = &'a T;
    type Cursor = Self;

    fn cursor(self) -> Self {
        let () = Column::<T, N>::NO_PADDING;
        self
    }

    #[inline]
    fn row(column: &mut Self, entity: Handle) -> Option<&'a T> {
        (*column.owners.get(entity.index())? == entity.generation).then(|| &column.items[entity.index()])
    }
}

impl<T, const N: usize> sealed::Sealed for &mut Column<T, N> {}

impl<'a, T: Pod, const N: usize> Join<N> for &'a mut Column<T, N> {
    type Row = &'a mut T;
    type Cursor = (&'a [u32; N], IterMut<'a, T>);

    fn cursor(self) -> Self::Cursor {
        let () = Column::<T, N>::NO_PADDING;
        (&self.owners, self.items.iter_mut())
    }

    #[inline]
    fn row((owners, rest): &mut Self::Cursor, entity: Handle) -> Option<&'a mut T> {
        if *owners.get(entity.index())? != entity.generation {
            return None;
        }
        rest.nth(entity.index().checked_sub(N - rest.len())?)
    }
}

macro_rules! join_tuple {
    ($($join:ident $at:tt),+) => {
        impl<$($join),+> sealed::Sealed for ($($join),+) {}

        impl<const N: usize, $($join: Join<N>),+> Join<N> for ($($join),+) {
            type Row = ($($join::Row),+);
            type Cursor = ($($join::Cursor),+);

            fn cursor(self) -> Self::Cursor {
                ($(self.$at.cursor()),+)
            }

            #[inline]
            fn row(cursor: &mut Self::Cursor, entity: Handle) -> Option<Self::Row> {
                Some(($($join::row(&mut cursor.$at, entity)?),+))
            }
        }
    };
}
join_tuple!(A 0, B 1);
join_tuple!(A 0, B 1, C 2);
