// SPDX-License-Identifier: GPL-2.0
/* A uretprobe on checked() would kill this program as the exception passes. */
namespace space {

__attribute__((noipa)) int checked(int number)
{
	if (number < 0)
		throw number;
	return number + 1;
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
