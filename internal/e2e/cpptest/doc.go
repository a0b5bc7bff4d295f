// Package cpptest builds sdk/cpp, and tests it from outside as a gateway, an agent and a user's project would.
package cpptest
