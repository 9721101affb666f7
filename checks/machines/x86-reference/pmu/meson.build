# SPDX-License-Identifier: GPL-2.0-or-later
i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'amd.c',
  'core.c',
  'ibs.c',
  'intel.c',
  'knc.c',
  'machine.c',
  'pipeline.c',
))

i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'habits.c',
  'habits_count.c',
  'habits_ibs.c',
  'habits_registers.c',
))
