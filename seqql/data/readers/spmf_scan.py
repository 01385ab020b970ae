"""The loop that turns SPMF's bytes into arrays."""

from __future__ import annotations

from seqql.kernel import Ints, kernel

SPACE, NEWLINE, MINUS, ZERO = b" \n-0"
HASH, PERCENT, AT = b"#%@"
MAX_DIGITS = 18


@kernel
def scan(
    data: Ints, item: Ints, step_start: Ints, step_time: Ints, object_start: Ints, object_number: Ints
) -> tuple[int, int, int, int, int]:
    """Fill the arrays from data that ends with a line end. An item that is not a plain numeral is -1 - its position.

    Returns the numbers of items, steps, objects and sequences (empty ones too), and the position of the end of the
    first line that leaves a sequence open, or -1.
    """
    items = steps = objects = sequences = position = 0
    time = 1
    while position < len(data):
        byte = data[position]
        is_open = time > 1 or items > step_start[steps]
        if byte <= SPACE:
            if is_open and byte == NEWLINE:
                return items, steps, objects, sequences, position
            position += 1
        elif not is_open and byte in (HASH, PERCENT, AT):
            while data[position] != NEWLINE:
                position += 1
        elif byte == MINUS and ZERO < data[position + 1] <= ZERO + 2 and data[position + 2] <= SPACE:
            if items > step_start[steps]:
                step_time[steps] = time
                steps += 1
                step_start[steps] = items
            time += 1
            if data[position + 1] == ZERO + 2:
                time = 1
                sequences += 1
                if steps > object_start[objects]:
                    object_number[objects] = sequences
                    objects += 1
                    object_start[objects] = steps
            position += 2 + (data[position + 2] == SPACE)
        else:
            begin, value = position, 0
            while ZERO <= data[position] <= ZERO + 9 and position - begin < MAX_DIGITS:
                value = 10 * value + data[position] - ZERO
                position += 1
            if data[position] > SPACE or (byte == ZERO and position - begin > 1):
                value = -1 - begin
                while data[position] > SPACE:
                    position += 1
            item[items] = value
            items += 1
            position += data[position] == SPACE
    return items, steps, objects, sequences, -1
