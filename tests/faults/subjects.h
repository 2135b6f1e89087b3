/* What the fault tests share: the three kinds of device that they run on, and seeded chance. */
#ifndef TESTS_FAULTS_SUBJECTS_H
#define TESTS_FAULTS_SUBJECTS_H

#include "helpers.h"

typedef enum { CPU, STAND_IN, GPU } subject;
extern subject test_subject;

/* Entries for a table of tests. The test must start with open_subject. */
#define ON(which, test)                                                                            \
    {                                                                                              \
#test " on " #which, test, NULL, close_subject, (subject[]) { which }                      \
    }
#define ON_BOTH(test) ON(CPU, test), ON(STAND_IN, test)
#define ON_EACH(test) ON_BOTH(test), ON(GPU, test)

/* Opens test_device and restarts the test's random numbers. Skips GPU if there is none. */
void open_subject(void **state);
/* Releases what was kept, and fails on a leak, or on anything that the stand-in objects to. */
int close_subject(void **state);
/* Whether the build has that sanitizer, or any. */
#define HAS_SANITIZER(name) (strstr(TEST_SANITIZERS, name) != NULL)
#define IS_SANITIZED (HAS_SANITIZER("address") || HAS_SANITIZER("thread"))

/* For ptxrt_device_open. */
const char *subject_name(void);

/* Numbers that follow from PTXRT_TEST_SEED, which is printed. For the main thread alone. */
void seed_random(void);
uint64_t random_bits(void);
uint64_t below(uint64_t limit);
bool one_in(uint64_t chances);
#define ANY_OF(array) ((array)[below(COUNT(array))])
void shuffle(void **items, size_t count);

/* Check on any thread, where cmocka's assertions cannot be used; then assert on the main one. */
#define expect(condition) ((condition) ? (void)0 : note_unexpected(#condition, __LINE__))
#define expect_ok(call) expect((call) == PTXRT_OK)
void note_unexpected(const char *condition, int line);
void assert_all_as_expected(void);

#endif
