/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Emulated x86 PMU: instrumentation.  Included by tcg/translate.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

static bool pmu_is_watching(DisasContext *s)
{
    return s->flags & HF_PMU_MASK;
}

static uint32_t pmu_describe(PMUFlow flow, unsigned slots)
{
    return flow << R_PMU_INSN_FLOW_SHIFT | slots << R_PMU_INSN_SLOTS_SHIFT;
}

static uint32_t pmu_describe_two_byte(uint8_t opcode)
{
    switch (opcode) {
    case 0x80 ... 0x8f:                 /* Jcc */
        return pmu_describe(PMU_FLOW_CONDITIONAL, PMU_SLOTS_PER_CYCLE);
    case 0x05:                          /* SYSCALL */
    case 0x07:                          /* SYSRET */
    case 0x34:                          /* SYSENTER */
    case 0x35:                          /* SYSEXIT */
        return pmu_describe(PMU_FLOW_FAR, PMU_SLOTS_MICROCODE);
    case 0xaa:                          /* RSM */
        return pmu_describe(PMU_FLOW_NONE, PMU_SLOTS_MICROCODE) |
               R_PMU_INSN_RSM_MASK;
    case 0x00 ... 0x01:                 /* system instructions */
    case 0x20 ... 0x23:                 /* MOV with CRn or DRn */
    case 0x30 ... 0x33:                 /* WRMSR, RDTSC, RDMSR, RDPMC */
    case 0xa2:                          /* CPUID */
    case 0xae:                          /* fences, CLFLUSH, XSAVE */
        return pmu_describe(PMU_FLOW_NONE, PMU_SLOTS_MICROCODE);
    case 0x1f:                          /* NOP */
        return pmu_describe(PMU_FLOW_NONE, 1);
    default:
        return pmu_describe(PMU_FLOW_NONE, 2);
    }
}

static uint32_t pmu_describe_group5(uint8_t modrm)
{
    switch (extract32(modrm, 3, 3)) {
    case 2:                             /* CALL */
    case 4:                             /* JMP */
        return pmu_describe(PMU_FLOW_INDIRECT, PMU_SLOTS_PER_CYCLE);
    case 3:                             /* far CALL */
    case 5:                             /* far JMP */
        return pmu_describe(PMU_FLOW_FAR, PMU_SLOTS_MICROCODE);
    default:
        return pmu_describe(PMU_FLOW_NONE, 2);
    }
}

/* Classify the instruction that has just been decoded, from its bytes. */
static uint32_t pmu_describe_insn(CPUX86State *env, DisasContext *s)
{
    bool repeated = s->prefix & (PREFIX_REPZ | PREFIX_REPNZ);

    for (target_ulong pc = s->base.pc_next; pc != s->pc; pc++) {
        uint8_t byte = translator_ldub(env, &s->base, pc);

        switch (byte) {
        case 0x26: case 0x2e: case 0x36: case 0x3e:
        case 0x64 ... 0x67:
        case 0xf0: case 0xf2: case 0xf3:
        case 0x40 ... 0x4f:             /* REX, or else a whole INC or DEC */
            continue;
        case 0x0f:
            return pmu_describe_two_byte(translator_ldub(env, &s->base,
                                                         pc + 1));
        case 0xff:
            return pmu_describe_group5(translator_ldub(env, &s->base, pc + 1));
        case 0x70 ... 0x7f:             /* Jcc */
        case 0xe3:                      /* JrCXZ */
            return pmu_describe(PMU_FLOW_CONDITIONAL, PMU_SLOTS_PER_CYCLE);
        case 0xe0 ... 0xe2:             /* LOOPcc */
            return pmu_describe(PMU_FLOW_CONDITIONAL, 5 * PMU_SLOTS_PER_CYCLE);
        case 0xe8: case 0xe9: case 0xeb:        /* CALL, JMP */
            return pmu_describe(PMU_FLOW_DIRECT, PMU_SLOTS_PER_CYCLE);
        case 0xc2: case 0xc3:           /* RET */
            return pmu_describe(PMU_FLOW_RETURN, PMU_SLOTS_PER_CYCLE);
        case 0x9a: case 0xea:           /* far CALL, far JMP */
        case 0xca ... 0xcd: case 0xcf:  /* far RET, INT, IRET */
            return pmu_describe(PMU_FLOW_FAR, PMU_SLOTS_MICROCODE);
        case 0x6c ... 0x6f:             /* the string instructions */
        case 0xa4 ... 0xa7:
        case 0xaa ... 0xaf:
            return pmu_describe(PMU_FLOW_NONE, 2) |
                   (repeated ? R_PMU_INSN_REP_MASK : 0);
        case 0x90:                      /* PAUSE, NOP */
            return pmu_describe(PMU_FLOW_NONE,
                                repeated ? PMU_SLOTS_MICROCODE : 1);
        default:
            return pmu_describe(PMU_FLOW_NONE, 2);
        }
    }
    return pmu_describe(PMU_FLOW_NONE, 2);
}

/* Emit the call to the PMU.  Its last argument is filled in after decoding. */
static void gen_pmu_insn_start(DisasContext *s)
{
    TCGv_i32 insn;
    TCGv rip;

    if (!pmu_is_watching(s)) {
        return;
    }
    insn = tcg_temp_new_i32();
    tcg_gen_movi_i32(insn, 0);
    s->pmu_insn_op = tcg_last_op();
    s->pmu_accesses = 0;

    rip = eip_cur_tl(s);
    if (!CODE64(s)) {
        tcg_gen_ext32u_tl(rip, rip);
    }
    gen_helper_pmu_step(cpu_env, rip, insn);
    tcg_temp_free(rip);
    tcg_temp_free_i32(insn);
}

/* ACCESS is the PMU_INSN bit for a load or a store. */
static void gen_pmu_data_access(DisasContext *s, TCGv address, uint32_t access)
{
    if (pmu_is_watching(s)) {
        tcg_gen_st_tl(address, cpu_env,
                      offsetof(CPUX86State, pmu_data_address));
        s->pmu_accesses |= access;
    }
}

static void gen_pmu_insn_end(CPUX86State *env, DisasContext *s)
{
    unsigned length = cur_insn_len(s);
    uint32_t insn;

    /* One that is too long will fault, and its bytes may not be there. */
    if (!pmu_is_watching(s) || length > R_PMU_INSN_LENGTH_MASK) {
        return;
    }
    insn = pmu_describe_insn(env, s) | s->pmu_accesses | length;
    insn = FIELD_DP32(insn, PMU_INSN, MODE, x86_pmu_mode(s->flags));
    tcg_set_insn_param(s->pmu_insn_op, 1,
                       tcgv_i32_arg(tcg_constant_i32(insn)));
}
