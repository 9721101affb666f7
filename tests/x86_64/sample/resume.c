/* An overflow interrupt must not disturb the code that it interrupts. */
#include "arch/x86_64/local.h"
#include "arch/x86_64/workload_asm.h"
#include "tests/support/x86_64/steps.h"

#define DAMAGE_AT   3072 /* in the workloads' scratch page */
#define HITS_WANTED 16
#define JOB_LOOPS   4000
#define JOB_LIMIT   200

/*
 * Passes the iteration number through every free register and the carry flag, and subtracts it
 * again. A skipped or repeated instruction, or a changed register, sets bits at DAMAGE_AT.
 */
WORKLOAD(checksum_loop,
	 "lea 1(%r15), %rax; lea 2(%rax), %rbx; lea 3(%rbx), %rcx; lea 4(%rcx), %rdx\n"
	 "lea 5(%rdx), %rsi; add $6, %rsi; stc; adc $7, %rsi; lea 8(%rsi), %rdi\n"
	 "lea 9(%rdi), %r9; lea 10(%r9), %r10; lea -56(%r10), %r11; sub %r15, %r11\n"
	 "or %r11, 3072(%rbp)",
	 .instructions = 16, .branches = 1, .conditional_branches = 1);

struct hits {
	struct event event;
	volatile uint64_t inside, in_user;
};

static bool note_hit(struct event *event, const struct sample *sample)
{
	struct hits *hits = event->context;

	if (workload_holds(&checksum_loop, sample->frame->pc)) {
		hits->inside++;
		hits->in_user += sample->frame->user;
	}
	return true;
}

TEST(sample, resumes, .ground = GROUND_MANUAL,
     .rule = "An overflow interrupt reports the address and ring of the interrupted "
	     "code, which then resumes with its registers intact",
     .topic = TOPIC_INTERRUPTS, .covers = "kind:F12", .pmus = "intel,amd,knc",
     .needs = CAN_INTERRUPT, .each_delivery = true,
     .after = "sample.lvt_target,sample.address,sample.balance,sample.interrupt,sample.nmi,"
	      "sample.once,sample.prompt")
{
	volatile uint64_t *damage = (volatile uint64_t *)&this_cpu()->scratch[DAMAGE_AT];
	struct hits *hits = case_scratch(tc, sizeof(*hits));

	if (!use_counter(tc, lowest_bit(tc->counters)))
		case_skip(tc, "the first counter has no known event");
	*damage = 0;
	hits->event =
		(struct event){ .period = SAMPLE_PERIOD, .on_sample = note_hit, .context = hits };
	open_event_or_skip(tc, &hits->event, IN_KERNEL | IN_USER);
	event_start(&hits->event);
	for (enum level level = LEVEL_KERNEL; level <= LEVEL_USER; level++) {
		hits->inside = hits->in_user = 0;
		for (unsigned int jobs = 0; jobs < JOB_LIMIT && hits->inside < HITS_WANTED;
		     jobs++) {
			case_extend(tc, JOB_LOOPS);
			do_job(tc, JOB(checksum_loop, JOB_LOOPS, level));
		}
		case_detail(tc, "a workload in ring %u", level == LEVEL_USER ? 3 : 0);
		expect_at_least(tc, "interrupts at an address in the workload", hits->inside,
				HITS_WANTED);
		expect_equal(tc, "interrupts in the workload whose saved CS shows ring 3",
			     hits->in_user, level == LEVEL_USER ? hits->inside : 0);
		expect_bits(tc,
			    "the workload's checksum, which a changed register or a skipped "
			    "instruction makes nonzero",
			    *damage, 0);
	}
}
