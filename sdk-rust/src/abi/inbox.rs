//! Where the host writes arguments and results. It is a stack: what a host call brings is released when it has been
//! decoded, and the arguments of an export when the export returns.

use std::cell::{Cell, RefCell, UnsafeCell};

/// Up to here, room costs an addition. Anything larger is copied for long enough that the allocator does not show.
const SMALL_BYTES: usize = 8192;

thread_local! {
    static SMALL: UnsafeCell<[u8; SMALL_BYTES]> = const { UnsafeCell::new([0; SMALL_BYTES]) };
    static LARGE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
    static TOP: Cell<Mark> = const { Cell::new(Mark::EMPTY) };
}

/// A height of the stack.
#[derive(Clone, Copy)]
pub struct Mark {
    small_bytes: usize,
    large_blocks: usize,
}

impl Mark {
    pub const EMPTY: Self = Self { small_bytes: 0, large_blocks: 0 };

    pub fn now() -> Self {
        TOP.get()
    }

    /// # Safety
    /// Nothing that was written after this mark is still borrowed.
    #[inline]
    pub unsafe fn release(self) {
        if TOP.replace(self).large_blocks > self.large_blocks {
            LARGE.with_borrow_mut(|blocks| blocks.truncate(self.large_blocks));
        }
    }
}

/// `cabi_realloc`. The contract passes only strings and lists of bytes through memory, so nothing needs aligning.
///
/// # Safety
/// `old` points to `old_size` bytes.
#[inline]
pub unsafe fn realloc(old: *mut u8, old_size: usize, size: usize) -> *mut u8 {
    if old_size > 0 && size <= old_size {
        return old;
    }
    let top = TOP.get();
    let new = if size <= SMALL_BYTES - top.small_bytes {
        TOP.set(Mark { small_bytes: top.small_bytes + size, ..top });
        SMALL.with(|small| small.get().cast::<u8>().wrapping_add(top.small_bytes))
    } else {
        push_large(size)
    };
    if old_size > 0 {
        unsafe { new.copy_from_nonoverlapping(old, old_size) };
    }
    new
}

#[inline(never)]
fn push_large(size: usize) -> *mut u8 {
    let mut block = Vec::new();
    // An import may not be called from `cabi_realloc`, so this has to trap without the panic hook.
    if block.try_reserve_exact(size).is_err() {
        std::process::abort();
    }
    let pointer = block.as_mut_ptr();
    let large_blocks = LARGE.with_borrow_mut(|blocks| {
        blocks.push(block);
        blocks.len()
    });
    TOP.set(Mark { large_blocks, ..TOP.get() });
    pointer
}
