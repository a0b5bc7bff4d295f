#!/bin/bash
./prog
