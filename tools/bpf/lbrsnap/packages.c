// SPDX-License-Identifier: GPL-2.0
/* Name the package that has the debug info of the traced kernel, or of a program or library. */
#include <stdlib.h>
#include <string.h>

#include "debuginfo.h"
#include "user.h"

/* The file's name goes through the environment, so that the shell expands nothing in it. */
#define ASK_PACKAGE_MANAGER							\
	"exec 2>/dev/null; if p=$(dpkg-query -S \"*${LBRSNAP_FILE#/usr}\"); then "	\
	"echo \"${p%%:*}-dbgsym\"; elif p=$(rpm -qf --qf %{NAME} \"$LBRSNAP_FILE\"); then "	\
	"echo \"$p-debuginfo\"; fi"

/*
 * Go by the kernel's own words, because the tool may run in a container of another
 * distribution. Return NULL if they do not tell. The caller must free the result.
 */
char *kernel_debug_package(void)
{
	const char *release = host()->release, *version = host()->version;
	const char *flavour = strrchr(release, '-');
	/* What comes before this names the compiler, which anyone may have used. */
	const char *build = strchrnul(version, '#');

	if (strstr(build, "-Ubuntu "))
		return format("linux-image-%s-dbgsym", release);
	if (strstr(build, " Debian ") || strstr(release, "-lbrsnap"))
		return format("linux-image-%s-dbg", release);
	if (strstr(version, "geeko@") && flavour)
		return format("kernel%s-debuginfo", flavour);
	if (strstr(release, ".fc") || strstr(release, ".el") || strstr(release, ".amzn"))
		return format("kernel-debuginfo-%s", release);

	return NULL;
}

/* Return NULL if no package has @path. The result stays valid. */
const char *file_debug_package(const char *path)
{
	char name[256] = "";
	FILE *answer;

	setenv("LBRSNAP_FILE", path, true);
	answer = popen(ASK_PACKAGE_MANAGER, "re");
	if (!answer)
		return NULL;
	if (fgets(name, sizeof(name), answer))
		name[strcspn(name, "\n")] = '\0';
	pclose(answer);

	if (!*name || strchr(name, ' '))
		return NULL;
	return strcmp(name, "libc6-dbgsym") ? intern(name) : "libc6-dbg";
}
