"""Verilog, out."""
