// SPDX-License-Identifier: GPL-2.0
/* A uretprobe on checked() would kill this program as the exception passes. */
namespace space {

__attribute__((noipa)) int checked(int number)
{
	if (number < 0)
		throw number;
	return number + 1;
}

struct twin {
	int main();
	int operator()();
};

int twin::main()
{
	return 1;
}

int twin::operator()()
{
	return 2;
}

}

int main()
{
	try {
		return space::checked(-space::checked(4));
	} catch (int) {
		return 0;
	}
}
