//! Heapsort: unlike the sorts of `core` it does not recurse, and it is small in flash.

/// Sorts `items` by `key`, which must differ between any two of them.
pub fn sort_by_key<T: Copy, K: Ord>(items: &mut [T], key: impl Fn(T) -> K) {
    if items.is_sorted_by_key(|&item| key(item)) {
        return;
    }
    let (mut unheaped, mut end) = (items.len() / 2, items.len());
    while end > 1 {
        if unheaped > 0 {
            unheaped -= 1;
        } else {
            end -= 1;
            items.swap(0, end);
        }
        sift_down(&mut items[..end], unheaped, &key);
    }
}

fn sift_down<T: Copy, K: Ord>(heap: &mut [T], mut parent: usize, key: &impl Fn(T) -> K) {
    let sinking = heap[parent];
    let weight = key(sinking);
    while 2 * parent + 1 < heap.len() {
        let mut child = 2 * parent + 1;
        child += usize::from(child + 1 < heap.len() && key(heap[child]) < key(heap[child + 1]));
        if key(heap[child]) <= weight {
            break;
        }
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = sinking;
}
