/* The report as a page, for the largest jobs and the worst names. */
#include "ring_page.h"

static void rename_all(struct record *record, const char *text)
{
    rename_to(&record->id, text);
    rename_to(&record->command[0], text);
    for (size_t i = 0; i < record->node_count; i++) {
        struct record_node *node = &record->nodes[i];
        char unique[1200];
        snprintf(unique, sizeof unique, "%zu%s", i, text);
        rename_to(&node->host, unique);
        rename_to(&node->readings[0].device, text);
        rename_to(&node->readings[0].plugin, text);
        rename_to(&node->regions[0].name, unique);
        snprintf(node->usage.calls[0].name, RECORD_CALL_NAME_SIZE, "%zu%.16s", i % 300, text);
        char code[64];
        snprintf(code, sizeof code, "binding-%zu%.16s", i % 100, text);
        record_add_note(record, node->host, code, "%s", unique);
        for (int rank = node->first_rank; rank < node->first_rank + node->ranks; rank++) {
            rename_to(&record->ranks[rank].host, node->host);
            rename_to(&record->placements[rank].label, text);
        }
    }
}

START_TEST(no_name_becomes_markup)
{
    struct record *record = ring(_i ? 200 : 4, 2, 6, 0.5);
    record->nodes[1].readings[0].joules = 9000;
    rename_all(record, "\"'><evil x=");
    render(record);
    ASSERT_HAS("&#34;&#39;&#62;&#60;evil x=");
    ASSERT_LACKS("<evil");
    ASSERT_LACKS("'>");
}
END_TEST

START_TEST(a_page_for_100000_ranks_with_the_worst_names_is_under_2_mb)
{
    struct record *record = ring(10000, 10, 6, 0.5);
    for (int i = 0; i < 49 * 49; i++)
        record_add_pair(record, (struct record_pair){.src = i / 49 * 2048,
                                                     .dst = i % 49 * 2048,
                                                     .kind = PAIR_RMA,
                                                     .sent = {1, 12345}});
    for (int i = 0; i < 10000; i += 50)
        record->nodes[i].readings[0].joules = 3000;
    char name[1000] = "";
    memset(name, '&', _i ? sizeof name - 1 : 0);
    if (_i)
        rename_all(record, name);
    render(record);
    ASSERT_HAS("on 100,000 ranks, 10,000 nodes");
    ASSERT_HAS("<title>98304–99999 → 2048–4095: 12.3 kB<");
    ASSERT_HAS("holds a rank that others wait for");
    /* A flame graph, which this record lacks, may take another 200 kB. */
    ck_assert_int_lt(strstr(page, "id=\"lookup\"") - page, 1700000);
    ck_assert_uint_lt(strlen(page), 2000000);
}
END_TEST

/* The hardest case for the room: each rank has a node of its own, and every figure is known. */
START_TEST(each_of_10000_ranks_and_nodes_has_a_row)
{
    struct record *record = ring(10000, 1, 6, 0.5);
    for (int i = 0; i < 10000; i++) {
        char host[32];
        snprintf(host, sizeof host, "cn%05d-standard", i);
        rename_to(&record->nodes[i].host, host);
        rename_to(&record->ranks[i].host, host);
        ck_assert_int_gt(asprintf(&record->nodes[i].rank_list, "%d", i), 0);
        record->nodes[i].processor = (struct record_processor){2.4, 3.5, 200, 600, 1.5};
        record->ranks[i].resources = (struct proc_resources){1e9, 4, 1e6, 1e6, 0, 0};
    }
    render(record);
    ck_assert_uint_lt(strlen(page), 2000000);
    ASSERT_HAS("<tr><td class=text>cn09999-standard<td>9999<td>2.00 kJ");
    ASSERT_HAS("<tr><td>9999<td>cn09999-standard<td>60%<td>10.0 s<td>100 J<td>1.00 MB");
    ASSERT_LACKS("only the first");
}
END_TEST

START_TEST(a_job_too_large_for_the_page_lists_every_node_and_the_extreme_ranks)
{
    struct record *record = ring(400, 100, 6, 0.5);
    record->ranks[31234].usage.mpi_seconds = 9;
    record->nodes[7].rank_list = strdup("700,701,702,703,704,705,706-799");
    render(record);
    ASSERT_HAS("<td class=text>node400<td>");
    ASSERT_HAS("<span title=\"700,701,702,703,704,705,706-799\">700,701,702,…<");
    ASSERT_HAS("Only the ranks with the least and the most time inside MPI");
    ASSERT_HAS("<tr><td>1<td>node1<td>5%");
    ASSERT_HAS("<tr><td>31234<td>node313<td>90%");
    ASSERT_HAS("-o FILE.csv writes them");
}
END_TEST

UNIT_GROUP(html_limits)
{
    tcase_add_loop_test(tests, no_name_becomes_markup, 0, 2);
    tcase_add_loop_test(tests, a_page_for_100000_ranks_with_the_worst_names_is_under_2_mb, 0, 2);
    tcase_add_test(tests, each_of_10000_ranks_and_nodes_has_a_row);
    tcase_add_test(tests, a_job_too_large_for_the_page_lists_every_node_and_the_extreme_ranks);
}
