#include "lib/loader_words.h"

#include <string.h>
#include <strings.h>

#include "lib/glob.h"

#define BLANKS " \t\n\v\f\r"

/*
 * Linux's Documentation/admin-guide/kernel-parameters.txt. The list is closed, so that a mistyped
 * option is still refused. Words that limit the CPUs are not in it, since whoever gives one means
 * it.
 */
static const char linux_words[] =
	"--,root=*,rootwait,rootwait=*,rootdelay=*,rootflags=*,rootfstype=*,ro,rw,init=*,rdinit=*,"
	"noinitrd,nfsroot=*,ip=*,BOOTIF=*,SYSUUID=*,resume=*,noresume,mtdparts=*,blkdevparts=*,"
	"earlycon,earlycon=*,earlyprintk,earlyprintk=*,keep_bootcon,no_console_suspend,consoleblank=*,"
	"quiet,splash,splash=*,rhgb,debug,loglevel=*,ignore_loglevel,log_buf_len=*,vga=*,video=*,"
	"fbcon=*,nomodeset,coherent_pool=*,cma=*,swiotlb=*,mem=*,memmap=*,crashkernel=*,elfcorehdr=*,"
	"hugepages=*,hugepagesz=*,default_hugepagesz=*,transparent_hugepage=*,numa=*,numa_policy=*,"
	"iommu=*,iommu_dma_numa_policy=*,intel_iommu=*,amd_iommu=*,pci=*,pcie_aspm=*,acpi=*,noacpi,"
	"noapic,acpi_rsdp=*,efi=*,reboot=*,panic=*,oops=*,nomodule,nomodules,nokaslr,no_timer_check,tsc=*,"
	"clocksource=*,clk_ignore_unused,pd_ignore_unused,elevator=*,cgroup_*=*,swapaccount=*,"
	"selinux=*,apparmor=*,security=*,audit=*,mitigations=*,biosdevname=*,ubootpart=*,"
	/* Modules' parameters that take no value; the others are known by their form. */
	"i8042.*,logo.nologo,cryptomgr.notests,plymouth.*,rd.*,"
	/* Consoles that we have no name for. Firmware's choice then holds. */
	"console=tty1,console=tty2,console=tty3,console=hvc*,console=serial*,console=ttyAML*,"
	"console=ttyFIQ*,console=ttyGS*,console=ttyLP*,console=ttyMSM*,console=ttyMV*,"
	"console=ttymxc*,console=ttyO*,console=ttyPS*,console=ttySAC*,console=ttySC*,"
	"console=ttySIF*,console=ttyTCU*,console=ttyTHS*";

/* MODULE.PARAMETER=VALUE. No option has a dot in its name. */
static bool is_module_parameter(const char *word)
{
	size_t name = strcspn(word, "=*?,/\\" BLANKS), module = strcspn(word, ".");

	return word[name] == '=' && module && module + 1 < name;
}

static bool is_lone_file_name(const char *word, size_t length)
{
	if (is_module_parameter(word))
		return false;
	return strcspn(word, "./\\:") < MIN(length, strcspn(word, "=")) ||
	       (length == strlen("kernel") && !strncmp(word, "kernel", length)) ||
	       (strcspn(word, "=") >= length && !strncasecmp(word, "pmutest", strlen("pmutest")));
}

static bool ends_path(const char *word, size_t length)
{
	const size_t suffix = strlen(".elf");

	return memchr(word, '/', length) ||
	       (length >= suffix && !strncasecmp(word + length - suffix, ".elf", suffix));
}

/* QEMU does not quote a path with blanks, so the name runs to the last word that fits a path. */
size_t loader_words_name_length(const char *line)
{
	const char *word = line + strspn(line, BLANKS), *end = line;
	size_t length = strcspn(word, BLANKS);

	if (*word == '"' && strchr(word + 1, '"'))
		length = strchr(word + 1, '"') + 1 - word;
	if (is_lone_file_name(word, length))
		end = word + length;
	while (length && !memchr(word, '=', length)) {
		if (ends_path(word, length))
			end = word + length;
		word += length + strspn(word + length, BLANKS);
		length = strcspn(word, BLANKS);
	}
	return end - line;
}

bool loader_word_is_about_loading(const char *word)
{
	return globs_match("BOOT_IMAGE=*,initrd=*", word);
}

bool loader_word_is_for_linux(const char *word)
{
	return globs_match(linux_words, word) || is_module_parameter(word);
}
