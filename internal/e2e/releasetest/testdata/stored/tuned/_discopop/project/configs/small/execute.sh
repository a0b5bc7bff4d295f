#!/bin/bash
./prog 3000
