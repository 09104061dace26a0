#include "symbols/demangle.h"

#include <ctype.h>

/* From the C++ runtime; its header is C++. */
char *__cxa_demangle(const char *mangled, char *into, size_t *length, int *status);

static size_t length_without_suffix(const char *symbol)
{
	static const char *const suffixes[] = { ".part",     ".isra", ".constprop", ".cold",
						".lto_priv", ".llvm", ".__uniq",    ".localalias" };

	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; dot != symbol && i < ARRAY_SIZE(suffixes); i++) {
			size_t length = strlen(suffixes[i]);

			if (!strncmp(dot, suffixes[i], length) &&
			    (!dot[length] || dot[length] == '.'))
				return (size_t)(dot - symbol);
		}
	}
	/* A version, as in "memcpy@@GLIBC_2.14", or "@plt". */
	return strcspn(symbol, "@");
}

const char *demangle(struct buffer *scratch, const char *symbol)
{
	size_t length = length_without_suffix(symbol);
	bool is_version = symbol[length] == '@' &&
			  (symbol[length + 1] == '@' || isupper((unsigned char)symbol[length + 1]));
	const char *kept_suffix = symbol[length] == '@' && !is_version ? symbol + length : "";
	CLEANUP(freep) char *plain = NULL;
	int status;

	scratch->count = 0;
	buffer_bytes(scratch, symbol, length);
	/* It would also take "f" for the type float. */
	if (!strncmp(symbol, "_Z", 2))
		plain = __cxa_demangle(buffer_text(scratch), NULL, NULL, &status);
	if (plain) {
		scratch->count = 0;
		buffer_bytes(scratch, plain, strlen(plain));
	}
	buffer_printf(scratch, "%s", kept_suffix);
	return buffer_text(scratch);
}
