package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

var (
	tailLanes   Mem // eight set lanes, then eight clear ones
	tailBits    Mem // entry i has all but the top i of 16 bits set
	laneNumbers Mem
	packedLanes Mem // entry m lists, a byte each, the set bits of m
	constants   = map[uint32]Mem{}
)

func table(name string, values ...Constant) Mem {
	address := GLOBL(name, RODATA|NOPTR)
	offset := 0
	for _, value := range values {
		DATA(offset, value)
		offset += value.Bytes()
	}
	return address
}

func tabulate(name string, count int, value func(i int) Constant) Mem {
	values := make([]Constant, count)
	for i := range values {
		values[i] = value(i)
	}
	return table(name, values...)
}

func declareTables() {
	tailLanes = tabulate("tailLanes", 16, func(i int) Constant { return I32(i/8 - 1) })
	tailBits = tabulate("tailBits", 16, func(i int) Constant { return U16(0xffff >> i) })
	laneNumbers = tabulate("laneNumbers", 16, func(i int) Constant { return U32(i) })
	packedLanes = tabulate("packedLanes", 256, func(mask int) Constant {
		var lanes uint64
		for lane := 7; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				lanes = lanes<<8 | uint64(lane)
			}
		}
		return U64(lanes)
	})
}

// word addresses a vector with the same bits in every lane.
func word(bits uint32) Mem {
	if _, declared := constants[bits]; !declared {
		pair := U64(uint64(bits)<<32 | uint64(bits))
		constants[bits] = tabulate(fmt.Sprintf("every%08x", bits), 8, func(int) Constant { return pair })
	}
	return constants[bits]
}

func number(value float32) Mem { return word(math.Float32bits(value)) }
