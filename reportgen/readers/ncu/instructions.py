"""Instruction counts by class, from Nsight Compute's counters or from its counts by opcode."""

from __future__ import annotations

from collections.abc import Mapping

from reportgen.readers.ncu.counters import WARP_THREADS, Metrics, first, product

_CLASSES = {
    "inst_fp16": ("fp16",),
    "inst_fp32": ("fp32",),
    "inst_fp64": ("fp64",),
    "inst_integer": ("integer",),
    "inst_convert": ("conversion",),
    "inst_load_store": ("memory",),
    "inst_control": ("control",),
    "inst_inter_thread": ("inter_thread_communication",),
    "inst_scalar": ("uniform",),
    "inst_misc": ("misc", "bit"),
}

_OPCODES = {
    "inst_fp16": "HADD2 HMUL2 HFMA2 HSET2 HSETP2 HMNMX2 VHMNMX",
    "inst_fp32": "FADD FADD2 FMUL FMUL2 FFMA FFMA2 FCHK FMNMX FMNMX3 FSEL FSET FSETP FSWZADD FCMP MUFU RRO",
    "inst_fp64": "DADD DMUL DFMA DSET DSETP DMNMX",
    "inst_integer": "BFE BFI BMSK BREV FLO IABS IADD IADD3 ICMP IDP IDP4A IMAD IMNMX IMUL ISCADD ISET ISETP LEA LOP "
    "LOP3 POPC SHF SHL SHR VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX VIMNMX3 XMAD",
    "inst_convert": "F2F F2FP F2I F2IP I2F I2FP I2I I2IP FRND",
    "inst_load_store": "LD LDC LDG LDGSTS LDL LDS LDSM LDTM ST STG STL STS STSM STTM STAS ATOM ATOMG ATOMS RED REDG "
    "REDAS TEX TLD TLD4 TXD SULD SUST SUATOM SURED UBLKCP UTMALDG UTMASTG UTMAREDG",
    "inst_control": "BMOV BPT BRA BREAK BRK BRX BRXU BSSY BSYNC CAL CALL EXIT JMP JMX JMXU KILL NANOSLEEP PBK RET SSY "
    "SYNC WARPSYNC YIELD",
    "inst_inter_thread": "MATCH REDUX SHFL VOTE VOTEU",
}
_COUNTER_OF_OPCODE = {opcode: counter for counter, opcodes in _OPCODES.items() for opcode in opcodes.split()}


def _counter_of(opcode: str) -> str:
    if counter := _COUNTER_OF_OPCODE.get(opcode.removesuffix("32I").removesuffix("_")):
        return counter
    if opcode.endswith("MMA"):
        return "inst_tensor"
    # The uniform data path does one operation for a whole warp.
    return "inst_scalar" if opcode.startswith("U") or opcode.endswith("2UR") else "inst_misc"


def instruction_counters(metrics: Metrics, opcodes: Mapping[str, float]) -> dict[str, float | None]:
    """Counts per warp where the opcodes are known, else per thread."""
    if opcodes:
        by_class = dict.fromkeys([*_CLASSES, "inst_tensor"], 0.0)
        for opcode, count in opcodes.items():
            by_class[_counter_of(opcode)] += count
        return dict(by_class)
    counters: dict[str, float | None] = {}
    for counter, classes in _CLASSES.items():
        names = [f"smsp__sass_thread_inst_executed_op_{name}_pred_on.sum" for name in classes]
        if counts := [metrics[name] for name in names if name in metrics]:
            counters[counter] = sum(counts)
    # Every thread of a warp takes part in a tensor instruction.
    tensor = first(metrics, "smsp__inst_executed_pipe_tensor.sum", "smsp__inst_executed_pipe_tensor_op_hmma.sum")
    return counters | {"inst_tensor": product(tensor, WARP_THREADS)}
