# A LAVA job that boots pmutest on a QEMU device and records each test. docs/guide/hardware.md explains it.
job_name: pmutest
device_type: qemu
priority: medium
visibility: public
context:
  arch: amd64
timeouts:
  job: {minutes: 15}
  action: {minutes: 5}
  connection: {minutes: 2}

actions:
- deploy:
    to: tmpfs
    images:
      kernel:
        # Change this to where your lab serves the kernel.
        url: file:///usr/share/pmutest/images/pmutest-x86_64.elf
        # The machine stays on after the report, until LAVA has read it and ends the job.
        image_arg: -kernel {kernel} -append "exit=wait"
      # To attach a script or an event list, or a file of options that ends with one, add:
      # attachment:
      #   url: http://files.example.com/pmutest.script
      #   image_arg: -initrd {attachment}

- boot:
    method: qemu
    media: tmpfs

# The same action serves any device. LAVA stops at `end` before it looks at `pattern`, so the
# verdict needs a monitor of its own, which must not wait for text that has gone by.
- test:
    monitors:
    - name: pmutest
      start: '# pmutest: format 1'
      end: '# checksum:'
      # The result is the directive where the line has one, and else its first words.
      pattern: >-
        (?m)^(?=(?:not )?ok \d+ - (?P<test_case_id>\S+)\s)(?:(?:not )?ok \d+ - \S+ # (?=SKIP)|not ok \d+ - \S+ # (?=TODO))?(?P<result>SKIP|TODO|ok|not ok)[^\r\n]*[\r\n]
      fixupdict:
        ok: pass
        not ok: fail
        SKIP: skip
        TODO: skip
    - name: pmutest-verdict
      start: 'crc32 '
      # The line end after the verdict, which `pattern` leaves behind.
      end: '\A[\r\n]'
      pattern: '# (?P<test_case_id>result): (?P<result>[A-Z-]+)(?=[\r\n])'
      fixupdict:
        PASS: pass
        MODEL-PASS: skip
        FAIL: fail
        NO-PMU: fail
        ERROR: fail
