/** How many of the first `length` indices satisfy a test that holds up to some index, and never after. */
export function countWhile(length: number, test: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many members of an ascending list are at most the value. */
export function countUpTo(ascending: number[], value: number): number {
  return countWhile(ascending.length, (index) => ascending[index]! <= value);
}

/** The nearest member of an ascending list that is after the value, or with a direction of -1 before it. */
export function neighbour(ascending: number[], value: number, direction: 1 | -1): number | undefined {
  return direction > 0 ? ascending[countUpTo(ascending, value)] : ascending[countUpTo(ascending, value - 1) - 1];
}

/** Adds a value to the list at a key. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
