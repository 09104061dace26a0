// What makes it hard to map a release build back to GCC's graphs. Usage: traps ROUNDS
#include <cstdlib>
#include <cstring>

#define APART __attribute__((noinline))

static volatile unsigned sink;
static char bytes[64];

// The ends of these lines say how often they run, for each 100 rounds.
static inline __attribute__((always_inline)) void early(unsigned turn, unsigned period)
{
	if (turn % period == 0)
		sink = turn; // runs 60
}

APART static void inlines_twice(unsigned turn)
{
	early(turn, 2);
	early(turn, 10);
}

APART static void interpret(const unsigned char *code)
{
	static void *const labels[] = { &&stop, &&add, &&flip };

	goto *labels[*code++];
add:
	sink += 3; // runs 300
	goto *labels[*code++];
flip:
	sink ^= 5; // runs 100
	goto *labels[*code++];
stop:
	sink = 0; // runs 100
}

namespace
{

struct Shape {
	virtual void draw() = 0;
};

struct Common : Shape {
	void draw() override
	{
		for (unsigned i = 0; i < 20; i++)
			sink += i; // runs 1800
	}
};

struct Named {
	virtual void name()
	{
	}
};

// As its second base, it is reached through a thunk.
struct Rare : Named, Shape {
	APART void draw() override
	{
		for (unsigned i = 0; i < 20; i++)
			sink -= i; // runs 200
	}
};

} // namespace

// Two copies of varying size beside an indirect call crash GCC 12, if it has only the call's
// values.
APART static void show(Shape *shape, unsigned size)
{
	memcpy(bytes, bytes + 32, size % 8);
	shape->draw();
	memcpy(bytes + 16, bytes + 40, size % 4);
	sink = static_cast<unsigned char>(bytes[0]);
}

int main(int, char **argv)
{
	static const unsigned char code[] = { 1, 1, 2, 1, 0 };
	const unsigned char *volatile hidden = code;
	Common common;
	Rare rare;
	Shape *volatile shapes[] = { &common, &rare };
	auto lambda = [](unsigned turn) APART {
		if (turn % 4 == 0)
			sink = 7; // runs 25
	};

	for (unsigned turn = 0, rounds = strtoul(argv[1], nullptr, 10); turn < rounds; turn++) {
		inlines_twice(turn); // runs 100
		interpret(hidden);
		show(shapes[turn % 10 == 0], turn);
		lambda(turn);
	}
	return 0;
}
