// What every test program checks with. Each has a `clear`, which runs after each test.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickback.h>

#define EXPECT(claim) ((claim) ? (void)0 : fail(__FILE__, __LINE__, #claim))
#define OK(call) EXPECT((call) == TB_OK)
#define FAILS(call, code, words) EXPECT((call) == (code) && strstr(tb_error_message(), words))
#define RUN(test) test(), clear(), puts("ok: " #test)

static void fail(const char *file, int line, const char *claim) {
    fprintf(stderr, "%s:%d: %s\nthe last error: %s\n", file, line, claim, tb_error_message());
    exit(1);
}
