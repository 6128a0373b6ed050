"""Seeded Arrow arrays of every type, with NULLs and the values at each type's edges."""

from decimal import Decimal

import pyarrow as pa

DAY = 86_400 * 10**6
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # of the years 1 to 9999
INF, NAN = float("inf"), float("nan")


def _integers(bits):
    low = -(2 ** (bits - 1))
    beyond_doubles = [2**53 + 1] * (bits == 64)
    return {
        getattr(pa, f"int{bits}")(): ([0, -7], [low, -low - 1, *beyond_doubles]),
        getattr(pa, f"uint{bits}")(): ([0, 7], [2**bits - 1, *beyond_doubles]),
    }


def _decimals(precision, scale):
    digits = ([0, 5], [10**precision - 1, 1 - 10**precision, -1])
    values = [[Decimal(f"{n}E-{scale}") for n in some] for some in digits]
    return {pa.decimal128(precision, scale): values}


_MICROSECONDS = [0, 17 * 10**14 + 1], [-1, FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1, 2**60]
_NANOSECONDS = [0, 17 * 10**17], [-1, 17 * 10**17 + 1, 2**63 - 2, 2 - 2**63]

# Each type's ordinary values, and its edges.
LEAVES = {
    pa.bool_(): ([True, False], []),
    **{kind: some for bits in (8, 16, 32, 64) for kind, some in _integers(bits).items()},
    pa.float32(): ([0.1, 2.0], [-0.0, INF, -INF, NAN, 1e-45, 3.4e38]),
    pa.float64(): ([0.1, 2.0], [-0.0, INF, -INF, NAN, 5e-324, 1.7e308]),
    **_decimals(9, 2),
    **_decimals(38, 0),
    **_decimals(38, 38),
    pa.string(): (["a", "longer than a view holds"], ["", "\0", 'é\n"\\😀', "NaN"]),
    pa.binary(): ([b"a", b"longer than a view holds"], [b"", b"\0", b"\xff\0"]),
    pa.uuid(): ([bytes(range(16))], [bytes(16), b"\xff" * 16]),
    pa.date32(): ([0, 15_736], [-1, FIRST_DAY, LAST_DAY, LAST_DAY + 1, FIRST_DAY - 400]),
    pa.time64("us"): ([0, 10**6], [DAY - 1]),
    pa.time64("ns"): ([0, 10**9], [1, DAY * 1000 - 1]),
    pa.timestamp("us"): _MICROSECONDS,
    pa.timestamp("us", "UTC"): _MICROSECONDS,
    pa.timestamp("ns"): _NANOSECONDS,
    pa.timestamp("ns", "UTC"): _NANOSECONDS,
}
KEYS = [kind for kind in LEAVES if not pa.types.is_floating(kind)]


def storage_of(kind):
    """The type with each UUID as its bytes, which Arrow can build and compare at any depth."""
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(storage_of(field.type)) for field in kind)
    if pa.types.is_map(kind):
        item = kind.item_field
        return pa.map_(storage_of(kind.key_type), item.with_type(storage_of(item.type)))
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(storage_of(kind.value_type)))
    return getattr(kind, "storage_type", kind)


def random_type(random, depth):
    """Without floats: few rows reach this deep, and pandas keeps a NaN only beside a NULL."""
    if depth == 0:
        return random.choice(KEYS)

    def part(name):
        return pa.field(name, random_type(random, random.randrange(depth)), random.random() < 0.8)

    shape = random.choice(["struct", "list", "map"])
    if shape == "struct":
        return pa.struct([part("a"), part("it's B")])
    return (
        pa.list_(part("element"))
        if shape == "list"
        else pa.map_(random.choice(KEYS), part("value"))
    )


def _value(random, field, edges):
    kind = field.type
    if field.nullable and random.random() < 0.2:
        return None
    if pa.types.is_struct(kind):
        return {child.name: _value(random, child, edges) for child in kind}
    if pa.types.is_map(kind):
        keys = dict.fromkeys(
            _value(random, kind.key_field, edges) for _ in range(random.randrange(3))
        )
        return [(key, _value(random, kind.item_field, edges)) for key in keys]
    if pa.types.is_list(kind):
        return [_value(random, kind.value_field, edges) for _ in range(random.randrange(4))]
    ordinary, extreme = LEAVES[kind]
    return random.choice(ordinary + extreme if edges else ordinary)


def random_table(random, fields, count, edges):
    columns = [
        pa.array([_value(random, field, edges) for _ in range(count)], storage_of(field.type))
        for field in fields
    ]
    return pa.table(columns, [field.name for field in fields]).cast(pa.schema(fields))


def exactly(scalar):
    """Equal only for equal values: times are ticks, and floats are text."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_temporal(kind):
        return scalar.value
    if pa.types.is_struct(kind):
        return [exactly(scalar[index]) for index in range(kind.num_fields)]
    if pa.types.is_nested(kind):
        return [exactly(item) for item in scalar.values]
    return repr(scalar.as_py())
