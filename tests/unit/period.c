/* What the end of a period reads, and the price that it sets on the code. */
#include "sample/period.h"
#include "unit.h"

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    RANKS = 40
};

/* Returns how many ranks were read. */
static int refresh(struct node *node)
{
    int count = 0;
    for (int i = 0; i < RANKS; i++)
        node->ranks[i].cpu_seconds = NAN;
    period_refresh_children(node);
    for (int i = 0; i < RANKS; i++)
        count += !isnan(node->ranks[i].cpu_seconds);
    return count;
}

START_TEST(only_a_few_ranks_are_read_unless_their_children_work)
{
    static struct node node;
    for (int i = 0; i < RANKS; i++)
        node_add_rank(&node, i)->child = getpid();
    refresh(&node);
    refresh(&node);
    ck_assert_int_eq(refresh(&node), 8);
    if (fork() == 0) {
        while (clock() < CLOCKS_PER_SEC / 20)
            continue;
        _exit(0);
    }
    wait(NULL);
    ck_assert_int_eq(refresh(&node), RANKS);
    ck_assert_int_eq(refresh(&node), RANKS);
    ck_assert_int_eq(refresh(&node), 8);
    free(node.ranks);
}

/* Each period lasts 1 s at 100 W. */
START_TEST(a_sample_on_a_sleeping_node_does_not_take_all_its_idle_power)
{
    ck_assert_double_eq(period_price(25, 4, 1), 25);
    ck_assert_double_eq(period_price(200, 0.5, 1), 200);
    ck_assert_double_eq_tol(period_price(1e5, 0.001, 1), 1000, 1e-6);
    ck_assert_double_eq(period_price(INFINITY, 0, 1), 0);
}

UNIT_GROUP(period)
{
    tcase_add_test(tests, only_a_few_ranks_are_read_unless_their_children_work);
    tcase_add_test(tests, a_sample_on_a_sleeping_node_does_not_take_all_its_idle_power);
}
