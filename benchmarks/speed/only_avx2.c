/* Preloaded into a process on x86-64 Linux, this hides every extension later than AVX2 from it.

   The kernel makes CPUID fault in this process, and the handler answers with the real values less those bits.
   Libraries then choose their AVX2 kernels, and run them at full speed. */

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Leaf 7: the bits of AVX-512 and AMX. Its sub-leaf 1, which lists AVX-VNNI and BF16, is emptied. */
static const unsigned LATER_EBX = 0xDC230000, LATER_ECX = 0x00005E42, LATER_EDX = 0x03C0010C;

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    if (info->si_code != SI_KERNEL || *(unsigned short *)registers[REG_RIP] != 0xA20F) {
        signal(number, SIG_DFL); /* a real fault, which now happens again */
        return;
    }
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0) b &= ~LATER_EBX, c &= ~LATER_ECX, d &= ~LATER_EDX;
    if (leaf == 7 && subleaf == 1) a = b = c = d = 0;
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) void hold_to_avx2(void) {
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) || syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("This CPU or kernel cannot make CPUID fault");
        _exit(1);
    }
}
